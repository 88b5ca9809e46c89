import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../backend/mitigauge/present/dashboard/static",
    emptyOutDir: true,
    // React, Mantine and the router make one chunk. A test holds the first page to its budget.
    chunkSizeWarningLimit: 700,
  },
  server: { proxy: { "/api": process.env.MITIGAUGE_URL ?? "http://127.0.0.1:8000" } },
});

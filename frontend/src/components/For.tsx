import type { ReactNode } from "react";

import { useMay } from "../api/session";
import type { Role } from "../api/types";

/** Shows its children only to users who have at least `role`. The service would refuse the others. */
export function For({ role, children }: { role: Role; children: ReactNode }) {
  return useMay(role) ? children : null;
}

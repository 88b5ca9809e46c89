/**
 * Checks files against the service's import limits, so that nothing is uploaded in vain. The numbers repeat those in
 * the backend's `imports/limits.py`.
 */

import { sum } from "../../collections";
import type { Picked } from "./picks";

const GIB = 2 ** 30;
export const MAX_FILES = 50_000;
export const MAX_UPLOADS = 2_000;
export const MAX_UPLOAD_GIB = 1;
export const MAX_UNPACKED_GIB = 4;

export function filesOf(picked: Picked): File[] {
  return "file" in picked ? [picked.file] : picked.members.map(({ file }) => file);
}

export function checkPicked(picked: Picked[]): void {
  if (picked.length === 0) throw new Error("There is no file in that.");
  if (picked.length > MAX_UPLOADS)
    throw new Error(
      `More than ${MAX_UPLOADS.toLocaleString("en")} separate files. Give their folder, or an archive of it.`,
    );
  const files = picked.flatMap(filesOf);
  if (files.length === 0) throw new Error("The folder is empty, or holds only hidden files.");
  checkFileCount(files.length);
  checkUploadBytes(sum(picked.map((each) => ("file" in each ? each.file.size : 0))));
  if (sum(files.map(({ size }) => size)) > MAX_UNPACKED_GIB * GIB)
    throw new Error(`More than ${MAX_UNPACKED_GIB} GiB of files. Give only the folders that hold results.`);
}

export function checkFileCount(files: number): void {
  if (files > MAX_FILES)
    throw new Error(`More than ${MAX_FILES.toLocaleString("en")} files. Give only the folders that hold results.`);
}

export function checkUploadBytes(bytes: number): void {
  if (bytes > MAX_UPLOAD_GIB * GIB)
    throw new Error(`More than ${MAX_UPLOAD_GIB} GiB to upload. Compress it, or import it in parts.`);
}

import { Zip, ZipDeflate } from "fflate";

import { checkUploadBytes } from "./limits";
import type { Member } from "./picks";

const SLICE_BYTES = 2 ** 20;
const SPILL_BYTES = 8 * 2 ** 20;

/**
 * Packs a folder's files into a zip archive. It reads a slice at a time and moves the output into blobs, so that the
 * page stays responsive and uses little memory.
 */
export async function zipFolder(members: Member[], onPacked: (files: number) => void): Promise<Blob> {
  const spilled: Blob[] = [];
  let pending: BlobPart[] = [];
  let size = 0;
  const zip = new Zip((error, piece) => {
    if (error) throw error;
    pending.push(piece as BlobPart);
    size += piece.length;
    if (size > (spilled.length + 1) * SPILL_BYTES) {
      spilled.push(new Blob(pending));
      pending = [];
    }
  });
  const ordered = members.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  for (const [index, { path, file }] of ordered.entries()) {
    // Compress lightly. Uncompressed logs would reach the upload limit sooner, and tightly compressed ones could exceed
    // the service's limit on how much an archive may expand.
    const entry = new ZipDeflate(path, { level: 1 });
    zip.add(entry);
    let offset = 0;
    do {
      const slice = await file.slice(offset, offset + SLICE_BYTES).arrayBuffer();
      offset += SLICE_BYTES;
      entry.push(new Uint8Array(slice), offset >= file.size);
      checkUploadBytes(size);
    } while (offset < file.size);
    onPacked(index + 1);
  }
  zip.end();
  return new Blob([...spilled, ...pending]);
}

/** Says whether a setting is compared with itself, so that the comparison shows only noise. */
export function isControl(setting: string, baseline: string | null): boolean {
  return [setting, baseline].sort().join() === "as-is,as-is-again";
}

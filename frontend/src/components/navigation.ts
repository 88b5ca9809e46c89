/** The dashboard's links: the menu, and the row of links that all pages of results have under it. */

import type { Role } from "../api/types";

export const RESULT_PAGES = [
  ["/", "Overview"],
  ["/oltp", "OLTP"],
  ["/olap", "OLAP"],
  ["/cross-cpu", "Cross-CPU"],
  ["/history", "History"],
  ["/fleet-cost", "Fleet cost"],
  ["/workloads", "Workloads"],
  ["/saved", "Saved"],
  ["/examples", "Examples"],
] as const;

export function showsResults(path: string): boolean {
  return ["/figure", "/estimate"].includes(path) || RESULT_PAGES.some(([to]) => to === path);
}

interface MenuLink {
  to: string;
  label: string;
  needs?: Role;
  /** Says whether the page at this path belongs under the link. By default, those below its own path do. */
  holds?: (path: string) => boolean;
}

export const MENU: MenuLink[] = [
  { to: "/", label: "See results", holds: showsResults },
  { to: "/runs/new", label: "Start a run", needs: "runner" },
  { to: "/import", label: "Import files", needs: "runner" },
  { to: "/runs", label: "Browse runs", holds: (path) => /^\/(runs(?!\/new)|compare)/.test(path) },
  { to: "/schedules", label: "Schedule runs" },
  { to: "/machines", label: "Check machines" },
];

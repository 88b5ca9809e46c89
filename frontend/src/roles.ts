import type { Role } from "./api/types";

/** What each role may do, from the lowest to the highest. Each role includes the rights of those before it. */
export const ROLES: Record<Role, string> = {
  viewer: "reads",
  runner: "also imports, shares, and starts runs that change no machine",
  operator: "also reboots and weakens machines",
  admin: "also manages users, machines and alerts",
};

export function rolesUpTo(highest: Role): Role[] {
  const roles = Object.keys(ROLES) as Role[];
  return roles.slice(0, roles.indexOf(highest) + 1);
}

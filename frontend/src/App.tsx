import { Container } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Outlet, useMatches } from "@tanstack/react-router";

import { meQuery, signInOptionsQuery } from "./api/session";
import type { Me, Role } from "./api/types";
import { AlarmBanner } from "./components/AlarmBanner";
import { Empty, Loaded } from "./components/states";
import { TopBar } from "./components/TopBar";
import { SignInPage } from "./pages/sign-in/SignInPage";
import { rolesUpTo } from "./roles";

declare module "@tanstack/react-router" {
  interface StaticDataRouteOption {
    /**
     * The lowest role that is shown the page, or "nothing" for a page that is open to all. By default, anyone who may
     * read results is shown it. This only affects the display: the service checks every request itself.
     */
    needs?: Role | "nothing";
  }
}

export function App() {
  const needs = useMatches({ select: (matches) => matches.at(-1)?.staticData.needs });
  const isOpen = needs === "nothing";
  const me = useQuery({ ...meQuery, enabled: !isOpen });
  const options = useQuery({ ...signInOptionsQuery, enabled: me.data === null });
  const mayRead = !isOpen && Boolean(me.data ?? options.data?.public_read);

  /**
   * Picks what to show: the page, the sign-in form, or a note that the user's role is too low. The form appears without
   * a redirect, so a pasted link still opens its page after signing in.
   */
  function pageFor(user: Me | null, needed?: Role) {
    if (!user) return <Loaded query={options}>{() => (mayRead && !needed ? <Outlet /> : <SignInPage />)}</Loaded>;
    if (!needed || rolesUpTo(user.role).includes(needed)) return <Outlet />;
    return (
      <Empty title={`This page needs the role ${needed}`}>You act as {user.role}. An admin can change that.</Empty>
    );
  }

  return (
    <>
      <a className="skip-link" href="#content">
        Skip to the content
      </a>
      <TopBar mayRead={mayRead} me={me.data} />
      {mayRead && <AlarmBanner />}
      <Container component="main" id="content" tabIndex={-1} size={1200} py="md">
        {isOpen ? <Outlet /> : <Loaded query={me}>{(user) => pageFor(user, needs)}</Loaded>}
      </Container>
    </>
  );
}

import { ActionIcon, Burger, Container, Group, Menu, Text, useMantineColorScheme } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { Link, useLocation } from "@tanstack/react-router";

import { signOut } from "../api/session";
import type { Me } from "../api/types";
import { rolesUpTo } from "../roles";
import { ButtonLink } from "./links";
import { MENU, RESULT_PAGES, showsResults } from "./navigation";
import { Failure } from "./states";

const SCHEMES = [
  ["auto", "Follow the system"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

const ADMINS_PAGES = [
  ["/users", "Users"],
  ["/alerts", "Alerts"],
  ["/audit", "Audit log"],
] as const;

export function TopBar({ mayRead, me }: { mayRead: boolean; me?: Me | null }) {
  const user = me?.name;
  const path = useLocation({ select: (location) => location.pathname });
  const [isOpen, { toggle, close }] = useDisclosure();
  const menu = MENU.filter(({ needs }) => !needs || (me && rolesUpTo(me.role).includes(needs)));
  const signingOut = useMutation({ mutationFn: signOut });
  return (
    <header className="top-bar">
      <Container size={1200}>
        <Group mih={50} gap="0 10px">
          <Link to="/" aria-label="mitigauge">
            <Group gap={8} wrap="nowrap">
              <img src="/icon.svg" alt="" width={26} height={26} />
              <Text fw={700} mr="sm">
                mitigauge
              </Text>
            </Group>
          </Link>
          {mayRead && (
            <nav aria-label="Pages" className="menu" data-open={isOpen || undefined}>
              {menu.map(({ to, label, holds }) => (
                <Link
                  key={to}
                  to={to}
                  activeOptions={{ exact: true, includeSearch: false }}
                  data-here={(holds ? holds(path) : path.startsWith(to)) || undefined}
                  onClick={close}
                >
                  {label}
                </Link>
              ))}
            </nav>
          )}
          <Group gap={0} ml="auto" wrap="nowrap">
            <SchemeSwitch />
            {mayRead && !user && (
              <ButtonLink to="/sign-in" size="xs" variant="default">
                Sign in
              </ButtonLink>
            )}
            {user && (
              <Menu position="bottom-end">
                <Menu.Target>
                  <ActionIcon variant="subtle" color="gray" size="lg" aria-label="Account">
                    <svg viewBox="0 0 20 20" width={18} fill="none" stroke="currentColor" strokeWidth={1.6}>
                      <circle cx={10} cy={6.5} r={3.5} />
                      <path d="M3 18a7 6 0 0 1 14 0" />
                    </svg>
                  </ActionIcon>
                </Menu.Target>
                <Menu.Dropdown>
                  <Menu.Label>Signed in as {user}</Menu.Label>
                  {[["/account", "Password and tokens"], ...(me.role === "admin" ? ADMINS_PAGES : [])].map(
                    ([to, label]) => (
                      <Menu.Item key={to} component={Link} to={to}>
                        {label}
                      </Menu.Item>
                    ),
                  )}
                  <Menu.Item onClick={() => signingOut.mutate()}>Sign out</Menu.Item>
                </Menu.Dropdown>
              </Menu>
            )}
            {mayRead && (
              <Burger
                size="sm"
                ml={4}
                hiddenFrom="md"
                aria-label="Menu"
                aria-expanded={isOpen}
                opened={isOpen}
                onClick={toggle}
              />
            )}
          </Group>
        </Group>
        {mayRead && showsResults(path) && (
          <nav aria-label="Results" className="result-pages">
            {RESULT_PAGES.map(([to, label]) => (
              <Link key={to} to={to} activeOptions={{ exact: true, includeSearch: false }}>
                {label}
              </Link>
            ))}
          </nav>
        )}
        {user && signingOut.error && <Failure title="You are still signed in" error={signingOut.error} />}
      </Container>
    </header>
  );
}

function SchemeSwitch() {
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" size="lg" aria-label="Light or dark">
          <svg viewBox="0 0 20 20" width={18} fill="currentColor">
            <circle cx={10} cy={10} r={7.5} fill="none" stroke="currentColor" strokeWidth={1.6} />
            <path d="M10 2.5a7.5 7.5 0 0 1 0 15z" />
          </svg>
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {SCHEMES.map(([scheme, label]) => (
          <Menu.Item key={scheme} onClick={() => setColorScheme(scheme)} rightSection={scheme === colorScheme && "✓"}>
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

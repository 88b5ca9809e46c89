import { Badge, Group, Table } from "@mantine/core";
import { useQuery, useQueryClient } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { meQuery, useIsAdmin, useMay } from "../../api/session";
import { savedViewsQuery, sharesQuery } from "../../api/sharing";
import type { SavedView, Share } from "../../api/types";
import { ActionButton } from "../../components/ActionButton";
import { Note, Page, Section, WideTable } from "../../components/layout";
import { AddressLink } from "../../components/links";
import { ShareButton } from "../../components/Share";
import { Loaded } from "../../components/states";
import { formatDate } from "../../format";

export function SavedPage() {
  const views = useQuery(savedViewsQuery);
  return (
    <Page title="Saved and shared">
      <Section title="Saved views">
        <Loaded query={views}>
          {(saved) =>
            saved.length === 0 ? (
              <Note>None yet. To save a view, press “Save or share” on its page.</Note>
            ) : (
              <WideTable label="Saved views" head={["Name", "Saved by", "On", "Change"]}>
                {saved.map((view) => (
                  <ViewRow key={view.id} view={view} />
                ))}
              </WideTable>
            )
          }
        </Loaded>
      </Section>
      {useMay("viewer") && <Links />}
    </Page>
  );
}

function ViewRow({ view }: { view: SavedView }) {
  const queryClient = useQueryClient();
  const me = useQuery(meQuery).data;
  const mayDelete = useMay(me?.name === view.author ? "runner" : "admin");
  async function remove() {
    await unwrap(api.DELETE("/api/v1/saved-views/{view_id}", { params: { path: { view_id: view.id } } }));
    await Promise.all([queryClient.invalidateQueries(savedViewsQuery), queryClient.invalidateQueries(sharesQuery)]);
  }
  return (
    <Table.Tr>
      <Table.Td>
        <AddressLink href={view.address}>{view.name}</AddressLink>
      </Table.Td>
      <Table.Td>{view.author}</Table.Td>
      <Table.Td className="nowrap">{formatDate(view.created_at)}</Table.Td>
      <Table.Td>
        <Group gap={6}>
          <ShareButton view={view} size="compact-xs" />
          {mayDelete && (
            <ActionButton
              label="Delete"
              of={view.name}
              question={`Delete ${view.name}?`}
              consent="Delete the view"
              act={remove}
            >
              It is deleted for everyone, and every share link to it stops working. The runs that it shows are kept.
            </ActionButton>
          )}
        </Group>
      </Table.Td>
    </Table.Tr>
  );
}

function Links() {
  const shares = useQuery(sharesQuery);
  return (
    <Section title="Links" description={`${useIsAdmin() ? "Everyone’s" : "Your"} links. They work without signing in.`}>
      <Loaded query={shares}>
        {(links) =>
          links.length === 0 ? (
            <Note>There are none.</Note>
          ) : (
            <WideTable label="Links" head={["To", "Also shows", "Made by", "On", "Expires", "Change"]}>
              {links.map((share) => (
                <Table.Tr key={share.id}>
                  <Table.Td>
                    <AddressLink href={share.address}>{share.subject}</AddressLink>
                  </Table.Td>
                  <Table.Td>{extrasOf(share)}</Table.Td>
                  <Table.Td>{share.author}</Table.Td>
                  <Table.Td className="nowrap">{formatDate(share.created_at)}</Table.Td>
                  {share.ended ? (
                    <Table.Td>
                      <Badge color="gray">ended</Badge>
                      <Note>{share.ended}</Note>
                    </Table.Td>
                  ) : (
                    <Table.Td className="nowrap">{formatDate(share.expires_at)}</Table.Td>
                  )}
                  <Table.Td>
                    <EndLink share={share} />
                  </Table.Td>
                </Table.Tr>
              ))}
            </WideTable>
          )
        }
      </Loaded>
    </Section>
  );
}

function EndLink({ share }: { share: Share }) {
  const queryClient = useQueryClient();
  async function end() {
    await unwrap(api.DELETE("/api/v1/shares/{share_id}", { params: { path: { share_id: share.id } } }));
    await queryClient.invalidateQueries(sharesQuery);
  }
  const verb = share.ended ? "Remove" : "Revoke";
  return (
    <ActionButton
      label={verb}
      of={share.subject}
      question={`${verb} the link to ${share.subject}?`}
      consent={`${verb} the link`}
      act={end}
    >
      {share.ended
        ? "It has already ended, and now leaves this list."
        : "It stops working for good, for everyone who has it."}
    </ActionButton>
  );
}

function extrasOf({ host_names, states, raw_output }: Share): string {
  return [host_names && "host names", states && "states", raw_output && "raw output"].filter(Boolean).join(", ") || "–";
}

import { Button, Group, Radio, Stack, Table } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { meQuery, queryClient } from "../../api/session";
import type { Invitation, Role, User } from "../../api/types";
import { ActionButton } from "../../components/ActionButton";
import { FormDialog, SavingForm } from "../../components/dialogs";
import { Note } from "../../components/layout";
import { formatDate } from "../../format";
import { ROLES } from "../../roles";
import { InvitationLink } from "./InvitationLink";
import { usersQuery } from "./queries";

interface Props {
  user: User;
  isMe: boolean;
}

const pathOf = (user: User) => ({ params: { path: { user_id: user.id } } });

async function change(user: User, body: { role?: Role; disabled?: boolean }) {
  await unwrap(api.PATCH("/api/v1/users/{user_id}", { ...pathOf(user), body }));
  await Promise.all([queryClient.invalidateQueries(usersQuery), queryClient.invalidateQueries(meQuery)]);
}

export function UserRow({ user }: { user: User }) {
  const isMe = useQuery(meQuery).data?.name === user.name;
  const ways = [user.has_password && "password", user.single_sign_on && "single sign-on"].filter(Boolean).join(", ");
  return (
    <Table.Tr>
      <Table.Td>
        {user.name} {isMe && "(you)"}
      </Table.Td>
      <Table.Td>{user.role}</Table.Td>
      <Table.Td>{user.disabled ? <b>disabled</b> : ways || "link or token only"}</Table.Td>
      <Table.Td className="nowrap">{formatDate(user.created_at)}</Table.Td>
      <Table.Td>
        <Group gap={6}>
          <ChangeRole user={user} isMe={isMe} />
          {!user.disabled && <InviteAgain user={user} />}
          <EnableOrDisable user={user} isMe={isMe} />
        </Group>
      </Table.Td>
    </Table.Tr>
  );
}

function ChangeRole({ user, isMe }: Props) {
  const [role, setRole] = useState(user.role);
  const [asking, { open, close }] = useDisclosure(false, { onOpen: () => setRole(user.role) });
  return (
    <>
      <Button size="compact-xs" variant="default" aria-label={`Change role: ${user.name}`} onClick={open}>
        Change role
      </Button>
      <FormDialog opened={asking} onClose={close} title={`Change the role of ${user.name}?`} withCloseButton={false}>
        <SavingForm save={() => change(user, { role })} failed="Nothing was changed" close={close}>
          <Radio.Group label="Role" value={role} onChange={setRole}>
            <Stack gap="xs" mt="xs">
              {Object.entries(ROLES).map(([value, rights]) => (
                <Radio
                  key={value}
                  value={value}
                  label={value}
                  description={rights}
                  data-autofocus={value === user.role || undefined}
                />
              ))}
            </Stack>
          </Radio.Group>
          {role === "viewer" && user.role !== "viewer" && (
            <Note>A viewer’s share links end for good, and their schedules are paused.</Note>
          )}
          {isMe && role !== "admin" && <Note>You lose this page. Only another admin can give it back to you.</Note>}
        </SavingForm>
      </FormDialog>
    </>
  );
}

function InviteAgain({ user }: { user: User }) {
  const [invitation, setInvitation] = useState<Invitation>();
  const invite = () => unwrap(api.POST("/api/v1/users/{user_id}/invitation", pathOf(user))).then(setInvitation);
  return (
    <>
      <ActionButton
        label="New invitation"
        of={user.name}
        question={`Invite ${user.name} again?`}
        consent="Make the invitation"
        act={invite}
      >
        Whoever opens it chooses a new password for {user.name}, and has the role {user.role}. Any earlier invitation
        stops working.
      </ActionButton>
      <FormDialog opened={!!invitation} onClose={() => setInvitation(undefined)} title={`Invitation for ${user.name}`}>
        {invitation && <InvitationLink invitation={invitation} />}
      </FormDialog>
    </>
  );
}

function EnableOrDisable({ user, isMe }: Props) {
  const verb = user.disabled ? "Enable" : "Disable";
  const whom = isMe ? "yourself" : user.name;
  return (
    <ActionButton
      label={verb}
      of={user.name}
      question={`${verb} ${whom}?`}
      consent={`${verb} the account`}
      act={() => change(user, { disabled: !user.disabled })}
    >
      {user.disabled
        ? `They can sign in again, with the role ${user.role}. Their old tokens and share links stay ended.`
        : "The account’s sessions, tokens and share links end for good, and its schedules are paused."}
      {isMe && " You are signed out at once, and only another admin can let you back in."}
    </ActionButton>
  );
}

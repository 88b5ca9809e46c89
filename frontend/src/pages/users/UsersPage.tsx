import { Group, NativeSelect, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import type { Role } from "../../api/types";
import { Form } from "../../components/Form";
import { Page, Section, WideTable } from "../../components/layout";
import { Loaded } from "../../components/states";
import { ROLES } from "../../roles";
import { InvitationLink } from "./InvitationLink";
import { usersQuery } from "./queries";
import { UserRow } from "./UserRow";

export function UsersPage() {
  const queryClient = useQueryClient();
  const users = useQuery(usersQuery);
  const [name, setName] = useInputState("");
  const [role, setRole] = useInputState("viewer");
  const inviting = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/users", { body: { name, role: role as Role } })),
    onSuccess: () => {
      setName("");
      setRole("viewer");
      return queryClient.invalidateQueries(usersQuery);
    },
  });
  return (
    <Page title="Users">
      <Section title="Invite someone" description="For single sign-on, the name must be their mail address there.">
        <Form sending={inviting} label="Invite" failed="Nobody was invited">
          <Group align="flex-end">
            <TextInput label="Name" required withAsterisk={false} value={name} onChange={setName} />
            <NativeSelect
              label="Role"
              data={Object.entries(ROLES).map(([value, rights]) => ({ value, label: `${value}: ${rights}` }))}
              value={role}
              onChange={setRole}
            />
          </Group>
        </Form>
        {inviting.data && <InvitationLink invitation={inviting.data} />}
      </Section>
      <Section title="Everyone">
        <Loaded query={users}>
          {(everyone) => (
            <WideTable label="Users" head={["Name", "Role", "Signs in by", "Since", "Change"]}>
              {everyone.map((user) => (
                <UserRow key={user.id} user={user} />
              ))}
            </WideTable>
          )}
        </Loaded>
      </Section>
    </Page>
  );
}

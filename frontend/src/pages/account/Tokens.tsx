import { Group, NativeSelect, Table, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { queryOptions, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import type { Me, Role } from "../../api/types";
import { ActionButton } from "../../components/ActionButton";
import { CommandLine } from "../../components/CommandLine";
import { Form } from "../../components/Form";
import { Note, Section, WideTable } from "../../components/layout";
import { Loaded } from "../../components/states";
import { count, formatDate } from "../../format";
import { rolesUpTo } from "../../roles";

const DAYS = [7, 30, 90, 365];
const tokensQuery = queryOptions({ queryKey: ["tokens"], queryFn: () => unwrap(api.GET("/api/v1/tokens")) });

export function Tokens({ me }: { me: Me }) {
  const queryClient = useQueryClient();
  const tokens = useQuery(tokensQuery);
  const [name, setName] = useInputState("");
  const [scope, setScope] = useInputState("viewer");
  const [days, setDays] = useInputState("90");
  const making = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/tokens", { body: { name, scope: scope as Role, days: Number(days) } })),
    onSuccess: () => {
      setName("");
      return queryClient.invalidateQueries(tokensQuery);
    },
  });
  async function revoke(token_id: number) {
    await unwrap(api.DELETE("/api/v1/tokens/{token_id}", { params: { path: { token_id } } }));
    making.reset();
    await queryClient.invalidateQueries(tokensQuery);
  }
  return (
    <Section
      title="API tokens"
      description="For scripts. A token has the rights of its scope, but never more than your role. When it ends, its share links stop working and its schedules are paused."
    >
      <Loaded query={tokens}>
        {(own) =>
          own.length > 0 && (
            <WideTable label="Your tokens" head={["Name", "Scope", "Made", "Expires", "Change"]}>
              {own.map(({ id, name, scope, created_at, expires_at }) => (
                <Table.Tr key={id}>
                  <Table.Td>{name ?? "admin-token"}</Table.Td>
                  <Table.Td>{scope ?? "everything"}</Table.Td>
                  <Table.Td className="nowrap">{formatDate(created_at)}</Table.Td>
                  <Table.Td className="nowrap">{expires_at ? formatDate(expires_at) : "never"}</Table.Td>
                  <Table.Td>
                    <ActionButton
                      label="Revoke"
                      of={name ?? "admin-token"}
                      question={`Revoke ${name ?? "admin-token"}?`}
                      consent="Revoke the token"
                      act={() => revoke(id)}
                    >
                      It stops working for good, and so do the sessions and share links that were made with it. Its
                      schedules are paused.
                    </ActionButton>
                  </Table.Td>
                </Table.Tr>
              ))}
            </WideTable>
          )
        }
      </Loaded>
      <Form sending={making} label="Make a token" failed="No token was made">
        <Group align="flex-end">
          <TextInput label="What it is for" required withAsterisk={false} value={name} onChange={setName} />
          <NativeSelect label="Scope" data={rolesUpTo(me.role)} value={scope} onChange={setScope} />
          <NativeSelect
            label="Expires after"
            data={DAYS.map((each) => ({ value: String(each), label: count(each, "day") }))}
            value={days}
            onChange={setDays}
          />
        </Group>
      </Form>
      {making.data && (
        <>
          <Note>The token {making.data.name} is shown only now.</Note>
          <CommandLine testId="token">{making.data.token}</CommandLine>
        </>
      )}
    </Section>
  );
}

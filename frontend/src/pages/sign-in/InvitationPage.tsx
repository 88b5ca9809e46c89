import { Paper, Stack, Text, TextInput, Title } from "@mantine/core";
import { useDocumentTitle, useInputState } from "@mantine/hooks";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useLocation, useNavigate } from "@tanstack/react-router";

import { api, unwrap } from "../../api/client";
import { reloadUser } from "../../api/session";
import { Form } from "../../components/Form";
import { NewPasswordInput } from "../../components/NewPasswordInput";
import { Loaded } from "../../components/states";
import { ROLES } from "../../roles";

export function InvitationPage() {
  useDocumentTitle("Choose a password · mitigauge");
  const token = useLocation({ select: ({ hash }) => hash });
  const navigate = useNavigate();
  const [password, setPassword] = useInputState("");
  const invited = useQuery({
    queryKey: ["invitation", token],
    queryFn: () => unwrap(api.POST("/api/v1/auth/invitation", { body: { token } })),
    staleTime: Infinity,
  });
  const accepting = useMutation({
    mutationFn: async () => {
      await unwrap(api.PUT("/api/v1/auth/invitation", { body: { token, password } }));
      await reloadUser();
      await navigate({ to: "/", replace: true });
    },
  });
  return (
    <Paper p="xl" maw={480} mx="auto" mt="xl">
      <Stack>
        <Title>Choose a password</Title>
        <Loaded query={invited}>
          {({ name, role }) => (
            <Form sending={accepting} label="Save and sign in" failed="The password was not saved">
              <Text size="sm">
                Your role is {role}, which {ROLES[role]}.
              </Text>
              <TextInput label="Name" autoComplete="username" value={name} readOnly />
              <NewPasswordInput value={password} onChange={setPassword} />
            </Form>
          )}
        </Loaded>
      </Stack>
    </Paper>
  );
}

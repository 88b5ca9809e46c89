import { Stack } from "@mantine/core";

import type { Invitation } from "../../api/types";
import { CommandLine } from "../../components/CommandLine";
import { Note } from "../../components/layout";
import { formatDate } from "../../format";

export function InvitationLink({ invitation }: { invitation: Invitation }) {
  return (
    <Stack gap="sm" role="status">
      <Note>
        Send this to {invitation.user.name} alone: whoever opens it chooses their password. It works once, until{" "}
        {formatDate(invitation.expires_at)}.
      </Note>
      <CommandLine testId="invitation">{invitation.url}</CommandLine>
    </Stack>
  );
}

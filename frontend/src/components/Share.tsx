import { Button, type ButtonProps, Checkbox, NativeSelect, Stack } from "@mantine/core";
import { useDisclosure, useInputState } from "@mantine/hooks";
import { useMutation, useQueryClient } from "@tanstack/react-query";

import { api, unwrap } from "../api/client";
import { useMay } from "../api/session";
import { sharesQuery } from "../api/sharing";
import type { SavedView } from "../api/types";
import { count, formatDate } from "../format";
import { CommandLine } from "./CommandLine";
import { FormDialog } from "./dialogs";
import { Form } from "./Form";
import { Note } from "./layout";
import { TextLink } from "./links";

const DAYS = [1, 7, 30, 90, 365];

interface Subject {
  runId?: string;
  view?: SavedView;
}

export function ShareButton({ runId, view, ...look }: Subject & ButtonProps) {
  const [sharing, { open, close }] = useDisclosure();
  if (!useMay("runner")) return null;
  return (
    <>
      <Button variant="default" {...look} onClick={open}>
        Share
      </Button>
      <FormDialog opened={sharing} onClose={close} title="Share by link">
        <ShareForm runId={runId} view={view} />
      </FormDialog>
    </>
  );
}

export function ShareForm({ runId, view }: Subject) {
  const queryClient = useQueryClient();
  const [days, setDays] = useInputState("30");
  const [host_names, setHostNames] = useInputState(false);
  const [states, setStates] = useInputState(false);
  const [raw_output, setRawOutput] = useInputState(false);
  const body = { run_id: runId, saved_view_id: view?.id, days: Number(days), host_names, states, raw_output };
  const sharing = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/shares", { body })),
    onSuccess: () => queryClient.invalidateQueries(sharesQuery),
  });
  if (sharing.data)
    return (
      <Stack gap="sm">
        <CommandLine testId="share-link">{sharing.data.url}</CommandLine>
        <Note>
          It is shown only now, and works until {formatDate(sharing.data.expires_at)}. Open it to see what others will
          see. Revoke it under <TextLink to="/saved">Saved</TextLink>.
        </Note>
      </Stack>
    );
  return (
    <Form sending={sharing} label="Make a link" failed="No link was made">
      <Note>
        Anyone with the link sees the answer and the charts of this {view ? "view, as it is when they open it" : "run"},
        without signing in.{" "}
        {view?.tells_all ? "This view can be shared only with both host names and states." : "Also show:"}
      </Note>
      <Checkbox label="Host names" checked={host_names} onChange={setHostNames} />
      <Checkbox
        label="States"
        description="Kernels, and which vulnerabilities are open."
        checked={states}
        onChange={setStates}
      />
      {runId && <Checkbox label="Raw output" checked={raw_output} onChange={setRawOutput} />}
      <NativeSelect
        label="Expires after"
        data={DAYS.map((each) => ({ value: String(each), label: count(each, "day") }))}
        value={days}
        onChange={setDays}
      />
    </Form>
  );
}

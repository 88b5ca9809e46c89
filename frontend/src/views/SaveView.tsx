import { Button, Checkbox, TextInput } from "@mantine/core";
import { useDisclosure, useInputState } from "@mantine/hooks";
import { useMutation, useQueryClient } from "@tanstack/react-query";

import { api, unwrap } from "../api/client";
import { useMay } from "../api/session";
import { savedViewsQuery } from "../api/sharing";
import type { View } from "../api/types";
import type { Choices, ViewName } from "../api/views";
import { FormDialog } from "../components/dialogs";
import { Form } from "../components/Form";
import { Note } from "../components/layout";
import { ShareForm } from "../components/Share";

const ALL = "*";
const OF_ONE_RUN = ["run", "baseline", "skip"];

interface Props {
  name: ViewName;
  choices: Choices;
  view: View;
}

export function SaveView(props: Props) {
  const [saving, { open, close }] = useDisclosure();
  if (!useMay("runner") || !props.view.parts?.length) return null;
  return (
    <>
      <Button variant="default" onClick={open}>
        Save or share
      </Button>
      <FormDialog opened={saving} onClose={close} title="Save or share">
        <Steps {...props} />
      </FormDialog>
    </>
  );
}

function Steps({ name, choices, view }: Props) {
  const queryClient = useQueryClient();
  const [title, setTitle] = useInputState(view.title);
  const runs = view.choices?.find((each) => each.name === "run");
  const isOnOneRun = runs !== undefined && runs.value !== ALL;
  // The first option is "all runs" and the second is the newest run. A view of the newest follows new runs by default.
  const [follows, setFollows] = useInputState(runs?.options[1]?.value === runs?.value);
  const kept = Object.entries(choices).filter(([name]) => !(isOnOneRun && follows && OF_ONE_RUN.includes(name)));
  const staysOnRuns = isOnOneRun ? !follows : !runs && ("run" in choices || name === "compare");
  const saving = useMutation({
    mutationFn: () =>
      unwrap(api.POST("/api/v1/saved-views", { body: { name: title, view: name, choices: Object.fromEntries(kept) } })),
    onSuccess: () => queryClient.invalidateQueries(savedViewsQuery),
  });
  if (saving.data)
    return (
      <>
        <p role="status">Saved. You can also share it by link.</p>
        <ShareForm view={saving.data} />
      </>
    );
  return (
    <Form sending={saving} label="Save" failed="The view was not saved">
      <Note>
        It is kept for everyone, with these choices, and{" "}
        {staysOnRuns ? "stays on these results" : "follows new results"}.
      </Note>
      <TextInput label="Name" required data-autofocus value={title} onChange={setTitle} />
      {isOnOneRun && <Checkbox label="Follow new runs" checked={follows} onChange={setFollows} />}
    </Form>
  );
}

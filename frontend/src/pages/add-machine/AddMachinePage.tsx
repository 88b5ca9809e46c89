import { Button, Checkbox, TagsInput, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { Page, Section } from "../../components/layout";
import { Failure } from "../../components/states";
import { Invitation } from "./Invitation";

const PLAIN_HTTP = /^\s*http:/i;
const THIS_HOST = /^\s*http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|\s*$)/i;

export function AddMachinePage() {
  const [url, setUrl] = useState(location.origin);
  const [labels, setLabels] = useState<string[]>([]);
  const [allowHttp, setAllowHttp] = useState(false);
  const inviting = useMutation({
    mutationFn: () =>
      unwrap(api.POST("/api/v1/enrolment-tokens", { body: { url: url.trim(), labels, allow_http: allowHttp } })),
  });
  return (
    <Page
      title="Add machine"
      description="One command installs the agent. It needs only Python 3.9, and opens no port."
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          inviting.mutate();
        }}
      >
        <Section title="1. Make the command">
          <TextInput
            label="This service's address"
            description="As the machine will reach it."
            type="url"
            required
            maw={480}
            value={url}
            onChange={(event) => {
              setUrl(event.currentTarget.value);
              setAllowHttp(false);
              inviting.reset();
            }}
          />
          {PLAIN_HTTP.test(url) && !THIS_HOST.test(url) && (
            <Checkbox
              label="Allow plain HTTP"
              description="Only if you trust the whole network: anyone on the way can change the code that runs as root."
              checked={allowHttp}
              onChange={(event) => {
                setAllowHttp(event.currentTarget.checked);
                inviting.reset();
              }}
            />
          )}
          <TagsInput
            label="Labels"
            description="Optional. Every machine that joins with this command gets them."
            maw={480}
            value={labels}
            onChange={(chosen) => {
              setLabels(chosen);
              inviting.reset();
            }}
          />
          {inviting.error && <Failure title="No command was made" error={inviting.error} />}
          <Button type="submit" w="fit-content" loading={inviting.isPending}>
            Make the command
          </Button>
        </Section>
      </form>
      {inviting.data && <Invitation key={inviting.data.token} invitation={inviting.data} />}
    </Page>
  );
}

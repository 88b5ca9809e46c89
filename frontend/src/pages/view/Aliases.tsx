import { Autocomplete, Button, Group, MultiSelect, NativeSelect, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { machineSearchQuery } from "../../api/machines";
import { facetsQuery } from "../../api/runs";
import { useMay } from "../../api/session";
import type { Alias } from "../../api/types";
import { FormDialog } from "../../components/dialogs";
import { Note } from "../../components/layout";
import { MachinesPicker } from "../../components/MachinePicker";
import { Failure, Loaded } from "../../components/states";

const HINTS: Record<Alias["kind"], string> = {
  setting: "For example, one study’s mitigations=off and your off.",
  workload: "Where their parameters differ, the view says so.",
  machine: "For cloud instances of one type: each then counts as one trial. The name may be a new one.",
};

export function Aliases() {
  const [open, { toggle }] = useDisclosure();
  if (!useMay("runner")) return null;
  return (
    <>
      <Button variant="default" onClick={toggle}>
        Declare names the same
      </Button>
      <FormDialog opened={open} onClose={toggle} title="Names that mean the same" size="lg">
        <Declarations />
      </FormDialog>
    </>
  );
}

function declare({ kind, name, same_as }: Omit<Alias, "id">) {
  return unwrap(api.PUT("/api/v1/aliases", { body: { kind, name, same_as } }));
}

function Declarations() {
  const queryClient = useQueryClient();
  const [kind, setKind] = useState<Alias["kind"]>("setting");
  const [names, setNames] = useState<string[]>([]);
  const [sameAs, setSameAs] = useState("");
  const facets = useQuery(facetsQuery);
  const aliases = useQuery({ queryKey: ["aliases"], queryFn: () => unwrap(api.GET("/api/v1/aliases")) });
  const onSettled = () =>
    Promise.all(["aliases", "view", "machines"].map((key) => queryClient.invalidateQueries({ queryKey: [key] })));
  const declaring = useMutation({
    mutationFn: async () => {
      for (const name of names.filter((each) => each !== sameAs.trim())) await declare({ kind, name, same_as: sameAs });
    },
    onSuccess: () => setNames([]),
    onSettled,
  });
  const withdrawing = useMutation({
    mutationFn: ({ id }: Alias) =>
      unwrap(api.DELETE("/api/v1/aliases/{alias_id}", { params: { path: { alias_id: id } } })),
    onSettled,
  });
  const withdrawn = withdrawing.isSuccess && withdrawing.variables;
  const undoing = useMutation({ mutationFn: declare, onSuccess: withdrawing.reset, onSettled });
  const alike = useQuery({ ...machineSearchQuery({ among: "runs", q: sameAs }), enabled: kind === "machine" });
  const known = (kind === "machine" ? alike.data?.names : facets.data?.[kind]) ?? [];
  const error = declaring.error ?? withdrawing.error ?? undoing.error ?? facets.error;
  return (
    <Stack gap="sm">
      <Note>This applies to everyone, in every view that mixes runs. It rewrites no run, and can be withdrawn.</Note>
      <NativeSelect
        label="Kind"
        description={HINTS[kind]}
        data={Object.keys(HINTS)}
        value={kind}
        onChange={(event) => {
          setKind(event.currentTarget.value as Alias["kind"]);
          setNames([]);
        }}
      />
      {kind === "machine" ? (
        <MachinesPicker label="These" among={{ among: "runs" }} value={names} onChange={setNames} />
      ) : (
        <MultiSelect label="These" searchable data={known} value={names} onChange={setNames} />
      )}
      <Autocomplete label="Are the same as" maxLength={200} data={known} value={sameAs} onChange={setSameAs} />
      <Button
        w="fit-content"
        disabled={names.length === 0 || !sameAs.trim()}
        loading={declaring.isPending}
        onClick={() => declaring.mutate()}
      >
        Declare
      </Button>
      {error && <Failure title="That did not work" error={error} />}
      {withdrawn && (
        <Group justify="space-between" wrap="nowrap" className="ruled" role="status">
          <Note>
            Withdrawn: {withdrawn.name} is no longer shown as {withdrawn.same_as}.
          </Note>
          <Button size="xs" flex="none" loading={undoing.isPending} onClick={() => undoing.mutate(withdrawn)}>
            Undo
          </Button>
        </Group>
      )}
      <Loaded query={aliases}>
        {(declared) =>
          declared.map(({ id, kind, name, same_as }) => (
            <Group key={id} justify="space-between" wrap="nowrap" className="ruled">
              <Text size="sm" miw={0}>
                The {kind} <b>{name}</b> is shown as <b>{same_as}</b>.
              </Text>
              <Button
                size="xs"
                variant="default"
                flex="none"
                aria-label={`Withdraw ${name}`}
                onClick={() => withdrawing.mutate({ id, kind, name, same_as })}
              >
                Withdraw
              </Button>
            </Group>
          ))
        }
      </Loaded>
    </Stack>
  );
}

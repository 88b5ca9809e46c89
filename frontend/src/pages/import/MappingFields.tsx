import { CloseButton, Code, Group, NativeSelect, SimpleGrid, Stack, TagsInput, Text } from "@mantine/core";

import type { LayoutRule, Report, ShippedManifest } from "../../api/types";
import { ActionButton } from "../../components/ActionButton";
import { Note, Section } from "../../components/layout";
import { formatParams } from "../../format";
import { layoutsInUse, NO_MANIFEST, withLayouts, withManifest } from "./choices";
import { SettledInput } from "./SettledInput";
import type { Editing } from "./useDraft";

type Props = Editing & { report: Report | null; manifests: ShippedManifest[] };

const MONOSPACE = { input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 13 } };

export function MappingFields(props: Props) {
  const { choices, change } = props;
  return (
    <Section
      title="Layouts"
      description="For a large tree, a pattern says how paths become machines, settings and workloads."
    >
      <Layouts {...props} />
      <SimpleGrid cols={{ base: 1, sm: 2 }}>
        <ManifestField {...props} />
        <TagsInput
          label="Ignore"
          description="Patterns of files to leave out."
          placeholder="old/**"
          splitChars={[]}
          value={choices.ignore ?? []}
          onChange={(ignore) => change({ ignore })}
        />
      </SimpleGrid>
    </Section>
  );
}

function ManifestField({ choices, change, report, manifests }: Props) {
  const recognised = !choices.manifest && report?.manifest;
  const title = manifests.find(({ name }) => name === recognised)?.title ?? recognised;
  const unrecognised = choices.manifest ? "Recognise one" : "None recognised";
  return (
    <NativeSelect
      label="Manifest"
      description="The saved choices of a known study."
      data={[
        { value: "", label: title ? `Recognised: ${title}` : unrecognised },
        { value: NO_MANIFEST, label: "Use none" },
        ...manifests.map(({ name, title }) => ({ value: name, label: title })),
      ]}
      value={choices.manifest ?? ""}
      onChange={(event) => change(withManifest(event.currentTarget.value || null))}
    />
  );
}

function Layouts({ choices, change, report, manifests }: Props) {
  const layouts = layoutsInUse(choices, report);
  const shipped = manifests.map(({ name }) => name);
  const edit = (edited: LayoutRule[]) => change(withLayouts(edited, choices, report, shipped));
  const remove = (index: number) => edit(layouts.toSpliced(index, 1));
  const isOwn = Boolean(choices.layouts?.length) || !choices.propose;
  const isProposed = !isOwn && layouts.length > 0 && !report?.manifest;
  return (
    <Stack gap={6} role="group" aria-label="Layouts">
      <Group justify="space-between" mih={22}>
        <Text size="sm" fw={600}>
          Patterns{isProposed && ", proposed from the paths"}
        </Text>
        {isOwn && (
          <ActionButton
            variant="subtle"
            label="Discard my layouts"
            question="Discard your layouts?"
            consent="Discard them"
            act={() => change({ layouts: [], propose: true })}
          >
            The patterns that you typed are lost, and new ones are proposed from the paths.
          </ActionButton>
        )}
      </Group>
      {layouts.map((rule, index) => (
        <SettledInput
          key={index}
          needsEnter
          aria-label={`Layout ${index + 1}`}
          styles={MONOSPACE}
          description={formatParams(rule.values ?? {}) && `with ${formatParams(rule.values ?? {})}`}
          inputWrapperOrder={["input", "description"]}
          rightSectionPointerEvents="all"
          rightSection={<CloseButton aria-label={`Remove layout ${index + 1}`} onClick={() => remove(index)} />}
          value={rule.pattern}
          onSettle={(pattern) => (pattern ? edit(layouts.with(index, { ...rule, pattern })) : remove(index))}
        />
      ))}
      <SettledInput
        needsEnter
        aria-label="Add a layout"
        placeholder="Add one, such as {machine}/{setting}/run-{round}.log"
        styles={MONOSPACE}
        value=""
        onSettle={(pattern) => edit([...layouts, { pattern }])}
      />
      <Note>
        A pattern matches a whole path inside what you uploaded, and the first that matches wins.{" "}
        <Code>{"{machine}"}</Code>, <Code>{"{setting}"}</Code> and <Code>{"{workload}"}</Code> name those;{" "}
        <Code>{"{round}"}</Code> and <Code>{"{sample}"}</Code> match digits; several <Code>{"{factor.NAME}"}</Code> form
        the setting; any other name is a parameter. <Code>{"{mode:ro|rw}"}</Code> allows only those values.{" "}
        <Code>*</Code> matches within a name, <Code>**</Code> across folders. Enter applies an edit.
      </Note>
    </Stack>
  );
}

import { Button, Checkbox, Group, Stack, TextInput } from "@mantine/core";
import { useState } from "react";

import type { FileAccount, FileChoice, Report } from "../../api/types";
import { Note, Section } from "../../components/layout";
import { usePages } from "../../components/usePages";
import { count } from "../../format";
import { holdsWords } from "../../matching";
import { choiceOf, takesSetting, withFiles } from "./assigning";
import { FileRow } from "./FileRow";
import { NameInput } from "./NameInput";
import type { Editing } from "./useDraft";
import { isAboutGrouping, Warnings } from "./Warnings";

const PAGE_SIZE = 10;

/** Lists the files, and lets the user give each a setting or leave it out, singly or several at once. */
export function FileList({ report, choices, change }: Editing & { report: Report }) {
  const [part, setPart] = useState("");
  const [ticked, setTicked] = useState(new Set<string>());
  const [wantsRounds, setWantsRounds] = useState(false);
  const hasRounds = wantsRounds || report.files.some(({ placeholders }) => placeholders?.round);
  const [wantsTests, setWantsTests] = useState(false);
  const needsTests =
    report.problem_code === "collision" ||
    report.warnings.some(({ code }) => code === "tests_apart") ||
    report.files.some(
      ({ path, placeholders }) =>
        choiceOf(choices, path)?.workload || (placeholders?.workload && report.layouts.length === 0),
    );
  // Once shown, the fields stay, so that they do not vanish while they are being filled in.
  if (needsTests && !wantsTests) setWantsTests(true);
  const matches = holdsWords(part);
  const matching = report.files.filter(({ path }) => matches(path));
  const listed = matching.toSorted((a, b) => Number(b.status === "failed") - Number(a.status === "failed"));
  const { shown, pager, turnTo } = usePages(listed, PAGE_SIZE, "Pages of files to assign");
  const selected = matching.filter(({ path }) => ticked.has(path));
  const allLeftOut = selected.length > 0 && selected.every(({ path }) => choiceOf(choices, path)?.ignore);

  function sayOfSelected(files: FileAccount[], said: Partial<FileChoice>) {
    change(withFiles(choices, files, said));
    setTicked(new Set());
  }
  function tick(files: FileAccount[], on: boolean) {
    const next = new Set(ticked);
    for (const { path } of files) next[on ? "add" : "delete"](path);
    setTicked(next);
  }

  return (
    <Section
      title="Which file is which"
      description="Give each file the setting that it was measured under, such as on or off. Files with the same setting are repeats."
    >
      <Warnings warnings={report.warnings.filter(isAboutGrouping)} />
      {(report.files.length > PAGE_SIZE || part) && (
        <TextInput
          aria-label="Find files"
          placeholder="Find files by part of their path"
          value={part}
          onChange={(event) => {
            setPart(event.currentTarget.value);
            turnTo(1);
          }}
        />
      )}
      {report.files.length > 2 && (
        <Group gap="xs" mih={30} role="group" aria-label="Several files at once">
          <Checkbox
            flex="1 1 9rem"
            label={
              selected.length > 0
                ? `${count(selected.length, "file")} selected`
                : `Select all ${matching.length.toLocaleString("en")}`
            }
            checked={selected.length > 0}
            indeterminate={selected.length > 0 && selected.length < matching.length}
            onChange={() => tick(matching, selected.length === 0)}
          />
          {selected.length > 0 && (
            <Group gap="xs" wrap="nowrap">
              <NameInput
                size="xs"
                needsEnter
                aria-label="Setting of the selected files"
                placeholder="Give them a setting"
                names={report.settings}
                value=""
                onSettle={(setting) => sayOfSelected(selected.filter(takesSetting), { setting })}
              />
              <Button
                size="xs"
                flex="none"
                variant="default"
                onClick={() => sayOfSelected(selected, { ignore: !allLeftOut })}
              >
                {allLeftOut ? "Take them back" : "Leave them out"}
              </Button>
            </Group>
          )}
        </Group>
      )}
      <Stack gap="xs">
        {shown.map((file) => (
          <FileRow
            key={file.path}
            file={file}
            choice={choiceOf(choices, file.path)}
            settings={report.settings}
            say={(said) => change(withFiles(choices, [file], said))}
            hasRound={hasRounds}
            hasTest={wantsTests}
            ticked={ticked.has(file.path)}
            tick={report.files.length > 2 ? (on) => tick([file], on) : undefined}
          />
        ))}
      </Stack>
      {shown.length === 0 && <Note>There is no such file.</Note>}
      {pager}
      {hasRounds && (
        <Note>
          The second field is the round: one pass through all the settings. Files of the same round are compared with
          each other.
        </Note>
      )}
      {!hasRounds && report.files.length > 3 && (
        <Button size="compact-xs" variant="subtle" mr="auto" onClick={() => setWantsRounds(true)}>
          Did the settings take turns? Give the rounds
        </Button>
      )}
      {!wantsTests &&
        report.files.length > 1 &&
        (report.files.length > 3 || report.files.some((file) => file.names_settings)) && (
          <Button size="compact-xs" variant="subtle" mr="auto" onClick={() => setWantsTests(true)}>
            Are these different tests? Name them
          </Button>
        )}
    </Section>
  );
}

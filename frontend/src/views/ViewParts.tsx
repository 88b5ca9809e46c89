/** Components that show a view as the service sent it. They compute no figure and write no finding. */

import { Alert, Button, type ButtonProps, Group, Paper, Stack } from "@mantine/core";

import type { Chart, Listing, View } from "../api/types";
import { type Choices, reportAddress, type ViewName } from "../api/views";
import { Cards, ChartCard } from "../charts/ChartCard";
import { Note } from "../components/layout";
import { AddressLink } from "../components/links";
import { count } from "../format";
import { AnswerText } from "./AnswerText";
import { ListingCard } from "./ListingCard";

export function ViewAnswer({ view }: { view: View }) {
  const { answer, notes = [], links = [], parts = [], pending } = view;
  const isEmpty = parts.length === 0;
  if (isEmpty && pending) return <Pending runs={pending} />;
  return (
    <>
      <Paper component="section" p={{ base: "md", xs: "lg" }} aria-label="Answer" aria-live="polite">
        <Stack gap={6}>
          <AnswerText answer={answer} />
          {notes.map((note) => (
            <Note key={note}>{note}</Note>
          ))}
          {links.length > 0 && (
            <Group gap="xs" mt={4}>
              {links.map(({ text, link }, index) => (
                <AddressLink key={text} href={link} button={linkLook(isEmpty, index === 0)}>
                  {text}
                </AddressLink>
              ))}
            </Group>
          )}
        </Stack>
      </Paper>
      {pending > 0 && <Pending runs={pending} />}
    </>
  );
}

/** Styles a view's link. In an empty view the links are the only way on, so they are larger and the first is filled. */
function linkLook(isEmpty: boolean, isFirst: boolean): ButtonProps {
  if (!isEmpty) return { size: "xs", variant: "default", maw: "100%" };
  return { variant: isFirst ? "filled" : "default" };
}

function Pending({ runs }: { runs: number }) {
  return (
    <Alert role="status" color="gray">
      The worker is still analysing {count(runs, "run")}. This page will update by itself.
    </Alert>
  );
}

export function ViewParts({ parts = [] }: { parts?: (Chart | Listing)[] }) {
  return (
    <Cards>
      {parts.map((part, index) =>
        "figure" in part ? <ChartCard key={index} chart={part} /> : <ListingCard key={index} listing={part} />,
      )}
    </Cards>
  );
}

export function ReportButton({ name, choices, view }: { name: ViewName; choices: Choices; view: View }) {
  if (!view.parts?.length) return null;
  return (
    <Button component="a" variant="default" href={reportAddress(name, choices)} download>
      Report
    </Button>
  );
}

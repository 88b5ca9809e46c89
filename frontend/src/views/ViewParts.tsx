/** Components that show a view as the service sent it. They compute no figure and write no finding. */

import { Alert, Button, type ButtonProps, Text } from "@mantine/core";

import type { Chart, Listing, View } from "../api/types";
import { type Choices, reportAddress, type ViewName } from "../api/views";
import { Cards, ChartCard } from "../charts/ChartCard";
import { AddressLink } from "../components/links";
import { count } from "../format";
import { AnswerCard, Lines } from "./AnswerCard";
import { ListingCard } from "./ListingCard";

export function ViewAnswer({ view }: { view: View }) {
  const { answer, notes = [], notices = [], links = [], parts = [], pending } = view;
  const isEmpty = parts.length === 0;
  if (isEmpty && pending) return <Pending runs={pending} />;
  return (
    <>
      {view.is_example && <ExampleLabel />}
      <AnswerCard
        answer={answer}
        beside={notices.map((notice) => (
          <Text key={notice} size="sm" fw={600}>
            {notice}
          </Text>
        ))}
        method={notes.length > 0 && <Lines lines={notes} />}
        links={
          links.length > 0 &&
          links.map(({ text, link }, index) => (
            <AddressLink key={text} href={link} button={linkLook(isEmpty && !view.is_first_visit, index === 0)}>
              {text}
            </AddressLink>
          ))
        }
      />
      {pending > 0 && <Pending runs={pending} />}
    </>
  );
}

export function ExampleLabel() {
  return (
    <Alert color="cyan" role="note" py={6} aria-label="Example">
      <b>Published example.</b> Others measured this on their own machines, so it says nothing of yours.
    </Alert>
  );
}

/** Styles a view's link. The first is the likeliest way on. In an empty view they are the only way, so larger. */
function linkLook(isEmpty: boolean, isFirst: boolean): ButtonProps {
  if (!isEmpty) return { size: "xs", variant: isFirst ? "light" : "default", maw: "100%" };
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
  // A table stays unfolded when another appears above it. Those of several machines may share a title.
  const keyOf = ({ title }: Listing, index: number) =>
    `${title} ${parts.slice(0, index).filter((each) => each.title === title).length}`;
  return (
    <Cards>
      {parts.map((part, index) =>
        "figure" in part ? (
          <ChartCard key={index} chart={part} />
        ) : (
          <ListingCard key={keyOf(part, index)} listing={part} />
        ),
      )}
    </Cards>
  );
}

export function ReportButton({ name, choices }: { name: ViewName; choices: Choices }) {
  return (
    <Button component="a" variant="default" href={reportAddress(name, choices)} download>
      Report
    </Button>
  );
}

import { useQuery } from "@tanstack/react-query";

import { viewQuery } from "../../api/views";
import { ButtonLink } from "../../components/links";
import { Loaded } from "../../components/states";
import { AnswerCard } from "../../views/AnswerCard";

/** Shows the answer of a run that gave no cost, which is all that a first visit may have to go on. */
export function FirstRun({ runId }: { runId: string }) {
  const link = (
    <ButtonLink to="/runs/$runId" params={{ runId }} size="xs" variant="default">
      See the run
    </ButtonLink>
  );
  return (
    <Loaded query={useQuery(viewQuery("run", { run: runId }))}>
      {(view) => <AnswerCard answer={view.answer} links={link} />}
    </Loaded>
  );
}

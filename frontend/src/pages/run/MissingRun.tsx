import { useQuery } from "@tanstack/react-query";

import { deletedRunsQuery } from "../../api/deletion";
import { useIsAdmin } from "../../api/session";
import { ButtonLink } from "../../components/links";
import { RestoreRun } from "../../components/RestoreRun";
import { Empty, Loading } from "../../components/states";
import { formatDate } from "../../format";

const RUN_ID = /^[0-9a-f-]{32,36}$/i;

/** Shows that a run was not found. If it was deleted, an admin sees that and can restore it here. */
export function MissingRun({ id, error }: { id: string; error: Error }) {
  const deleted = useQuery({ ...deletedRunsQuery(id), enabled: useIsAdmin() && RUN_ID.test(id) });
  const run = deleted.data?.[0];
  if (deleted.isLoading) return <Loading />;
  if (!run)
    return (
      <Empty title="There is no run at this address" action={<ButtonLink to="/runs">See all runs</ButtonLink>}>
        {error.message}
      </Empty>
    );
  return (
    <Empty title={`${run.name} was deleted`} action={<RestoreRun id={id} />}>
      {run.deleted_by} deleted it on {formatDate(run.deleted_at)}. It is kept until {formatDate(run.purge_at)}.
    </Empty>
  );
}

import { useQuery } from "@tanstack/react-query";

import { deletedRunsQuery } from "../../api/deletion";
import { useIsAdmin } from "../../api/session";
import { RestoreRun } from "../../components/RestoreRun";
import { Empty, Failure, Loading } from "../../components/states";
import { formatDate } from "../../format";

/** Shows that a run was not found. If it was deleted, an admin sees that and can restore it here. */
export function MissingRun({ id, error }: { id: string; error: Error }) {
  const deleted = useQuery({ ...deletedRunsQuery(id), enabled: useIsAdmin() });
  const run = deleted.data?.[0];
  if (!run) return deleted.isLoading ? <Loading /> : <Failure error={error} />;
  return (
    <Empty title={`${run.name} was deleted`} action={<RestoreRun id={id} />}>
      {run.deleted_by} deleted it on {formatDate(run.deleted_at)}. It is kept until {formatDate(run.purge_at)}.
    </Empty>
  );
}

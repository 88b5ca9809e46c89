import { useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";

import { api, isRefusal, unwrap } from "../../api/client";
import { distinct } from "../../collections";
import { Note, Page } from "../../components/layout";
import { Empty, Loaded } from "../../components/states";
import { formatDate } from "../../format";
import { ViewAnswer, ViewParts } from "../../views/ViewParts";

export function SharedPage() {
  const path = useParams({ from: "/shared/$secret" });
  const shared = useQuery({
    queryKey: ["shared", path.secret],
    queryFn: () => unwrap(api.GET("/api/v1/shared/{secret}", { params: { path } })),
  });
  if (isRefusal(shared.error)) return <Empty title="There is nothing to see here">{shared.error.message}</Empty>;
  return (
    <Loaded query={shared}>
      {({ view, measured_from, measured_until, expires_at }) => {
        const dates = distinct([measured_from, measured_until].flatMap((date) => (date ? formatDate(date) : [])));
        const measured =
          dates.length > 0 ? [`Measured ${dates.length > 1 ? "from" : "on"} ${dates.join(" to ")}.`] : [];
        return (
          <Page title={view.title} description={view.subtitle}>
            <ViewAnswer view={{ ...view, notices: [...(view.notices ?? []), ...measured] }} />
            <ViewParts parts={view.parts} />
            <Note>
              A cost is the share of performance that is lost. Ranges are 95% intervals, and charts have dates in UTC.
              This link works until {formatDate(expires_at)}.
            </Note>
          </Page>
        );
      }}
    </Loaded>
  );
}

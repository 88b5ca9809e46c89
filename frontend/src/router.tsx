import { createRootRoute, createRoute, createRouter, lazyRouteComponent } from "@tanstack/react-router";

import { App } from "./App";
import { ButtonLink } from "./components/links";
import { Empty, Failure } from "./components/states";
import { readFilters } from "./pages/archive/filters";
import { readMachineFilters } from "./pages/machines/filters";
import { readDraft } from "./pages/new-run/draft";
import { OverviewPage } from "./pages/overview/OverviewPage";
import { readRunView } from "./pages/run/view";
import { SignInPage } from "./pages/sign-in/SignInPage";
import { flag, type Search } from "./search";

const root = createRootRoute({ component: App });
const getParentRoute = () => root;

const overview = createRoute({ getParentRoute, path: "/", component: OverviewPage });

/** Makes the route of a view. Its query is passed on unchecked, because the service validates a view's choices. */
function view<Path extends string>(path: Path, page: keyof typeof import("./pages/view/ViewPage")) {
  const component = lazyRouteComponent(() => import("./pages/view/ViewPage"), page);
  return createRoute({ getParentRoute, path, validateSearch: (search: Search) => search, component });
}

const views = [
  view("/examples", "ExamplesPage"),
  view("/olap", "OlapPage"),
  view("/oltp", "OltpPage"),
  view("/workloads", "WorkloadsPage"),
  view("/cross-cpu", "CrossCpuPage"),
  view("/history", "HistoryPage"),
  view("/figure", "FigurePage"),
  view("/compare", "ComparePage"),
  view("/estimate", "EstimatePage"),
  view("/fleet-cost", "FleetCostPage"),
  view("/runs/$runId/comparison", "ComparisonPage"),
  view("/runs/$runId/attribution", "AttributionPage"),
  view("/runs/$runId/advice", "AdvicePage"),
  view("/runs/$runId/capacity", "CapacityPage"),
] as const;

const archive = createRoute({
  getParentRoute,
  path: "/runs",
  validateSearch: readFilters,
  component: lazyRouteComponent(() => import("./pages/archive/ArchivePage"), "ArchivePage"),
});

const deletedRuns = createRoute({
  getParentRoute,
  path: "/runs/deleted",
  component: lazyRouteComponent(() => import("./pages/archive/DeletedRunsPage"), "DeletedRunsPage"),
});

const newRun = createRoute({
  getParentRoute,
  path: "/runs/new",
  staticData: { needs: "runner" },
  validateSearch: readDraft,
  component: lazyRouteComponent(() => import("./pages/new-run/NewRunPage"), "NewRunPage"),
});

const run = createRoute({
  getParentRoute,
  path: "/runs/$runId",
  validateSearch: readRunView,
  remountDeps: ({ params }) => params.runId,
  component: lazyRouteComponent(() => import("./pages/run/RunPage"), "RunPage"),
});

const newImport = createRoute({
  getParentRoute,
  path: "/import",
  staticData: { needs: "runner" },
  component: lazyRouteComponent(() => import("./pages/import/ImportPage"), "ImportPage"),
});

const draftImport = createRoute({
  getParentRoute,
  path: "/import/$importId",
  staticData: { needs: "runner" },
  remountDeps: ({ params }) => params.importId,
  component: lazyRouteComponent(() => import("./pages/import/DraftPage"), "DraftPage"),
});

const machines = createRoute({
  getParentRoute,
  path: "/machines",
  validateSearch: readMachineFilters,
  component: lazyRouteComponent(() => import("./pages/machines/MachinesPage"), "MachinesPage"),
});

const addMachine = createRoute({
  getParentRoute,
  path: "/machines/new",
  staticData: { needs: "admin" },
  component: lazyRouteComponent(() => import("./pages/add-machine/AddMachinePage"), "AddMachinePage"),
});

const machine = createRoute({
  getParentRoute,
  path: "/machines/$machineId",
  component: lazyRouteComponent(() => import("./pages/machine/MachinePage"), "MachinePage"),
});

const signIn = createRoute({
  getParentRoute,
  path: "/sign-in",
  staticData: { needs: "nothing" },
  component: SignInPage,
});

const saved = createRoute({
  getParentRoute,
  path: "/saved",
  component: lazyRouteComponent(() => import("./pages/sharing/SavedPage"), "SavedPage"),
});

const shared = createRoute({
  getParentRoute,
  path: "/shared/$secret",
  staticData: { needs: "nothing" },
  component: lazyRouteComponent(() => import("./pages/sharing/SharedPage"), "SharedPage"),
});

const invitation = createRoute({
  getParentRoute,
  path: "/invitation",
  staticData: { needs: "nothing" },
  component: lazyRouteComponent(() => import("./pages/sign-in/InvitationPage"), "InvitationPage"),
});

const account = createRoute({
  getParentRoute,
  path: "/account",
  staticData: { needs: "viewer" },
  component: lazyRouteComponent(() => import("./pages/account/AccountPage"), "AccountPage"),
});

const users = createRoute({
  getParentRoute,
  path: "/users",
  staticData: { needs: "admin" },
  component: lazyRouteComponent(() => import("./pages/users/UsersPage"), "UsersPage"),
});

const audit = createRoute({
  getParentRoute,
  path: "/audit",
  staticData: { needs: "admin" },
  component: lazyRouteComponent(() => import("./pages/users/AuditPage"), "AuditPage"),
});

const schedules = createRoute({
  getParentRoute,
  path: "/schedules",
  component: lazyRouteComponent(() => import("./pages/schedules/SchedulesPage"), "SchedulesPage"),
});

const alerts = createRoute({
  getParentRoute,
  path: "/alerts",
  staticData: { needs: "admin" },
  validateSearch: (search: Search): { undelivered?: true } => ({
    undelivered: flag(search.undelivered),
  }),
  component: lazyRouteComponent(() => import("./pages/alerts/AlertsPage"), "AlertsPage"),
});

export const router = createRouter({
  routeTree: root.addChildren([
    overview,
    signIn,
    saved,
    shared,
    invitation,
    account,
    users,
    audit,
    ...views,
    archive,
    deletedRuns,
    newRun,
    run,
    schedules,
    alerts,
    newImport,
    draftImport,
    machines,
    addMachine,
    machine,
  ]),
  scrollRestoration: true,
  defaultErrorComponent: ({ error }) => <Failure error={error} retry={() => location.reload()} />,
  defaultNotFoundComponent: () => (
    <Empty title="There is no page at this address" action={<ButtonLink to="/">See the overview</ButtonLink>} />
  ),
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}

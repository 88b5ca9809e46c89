/** Components for data that is loading, is empty or failed to load. */

import { Alert, Button, Center, Loader, Paper, Stack, Text, Title } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { Prose } from "./Prose";

/**
 * Renders a query's data, or a spinner or an error while there is none. If a refresh fails, the old data stays visible
 * under a warning.
 */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}) {
  const retry = () => void query.refetch();
  if (query.data === undefined) return query.error ? <Failure error={query.error} retry={retry} /> : <Loading />;
  return (
    <>
      {query.error && <Failure title="What you see may be out of date" error={query.error} retry={retry} />}
      {children(query.data)}
    </>
  );
}

export function Loading() {
  return (
    <Center py="xl" role="status" aria-label="Loading">
      <Loader size="sm" />
    </Center>
  );
}

export function Failure(props: { error: unknown; title?: string; retry?: () => void }) {
  const { error, title = "This could not be shown", retry } = props;
  return (
    <Alert color="red" title={title} my="xs">
      <Prose>{error instanceof Error ? error.message : String(error)}</Prose>
      {retry && (
        <Button display="block" mt="xs" size="xs" variant="default" onClick={retry}>
          Try again
        </Button>
      )}
    </Alert>
  );
}

export function Empty({ title, children, action }: { title: string; children?: ReactNode; action?: ReactNode }) {
  return (
    <Paper p="xl">
      <Stack align="center" gap="sm" ta="center">
        <Title order={2}>{title}</Title>
        {children && (
          <Text c="dimmed" maw={560}>
            {children}
          </Text>
        )}
        {action}
      </Stack>
    </Paper>
  );
}

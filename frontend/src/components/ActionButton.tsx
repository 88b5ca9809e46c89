import { Button } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";

import { Failure } from "./states";

/** Shows a small button that acts on one row of a table. `of` names that row for screen readers. */
export function ActionButton({ label, of, act }: { label: string; of: string; act: () => Promise<unknown> }) {
  const acting = useMutation({ mutationFn: act });
  return (
    <>
      <Button
        size="compact-xs"
        variant="default"
        aria-label={`${label}: ${of}`}
        loading={acting.isPending}
        onClick={() => acting.mutate()}
      >
        {label}
      </Button>
      {acting.error && <Failure title="Nothing was changed" error={acting.error} />}
    </>
  );
}

import { Pagination } from "@mantine/core";
import { useState } from "react";

/** Splits a long list into pages. Returns the items of the current page and the control that changes the page. */
export function usePages<Item>(items: Item[], size: number, label: string) {
  const [wanted, turnTo] = useState(1);
  const total = Math.ceil(items.length / size);
  const page = Math.max(1, Math.min(wanted, total));
  const pager = total > 1 && (
    <Pagination
      component="nav"
      aria-label={label}
      size="sm"
      total={total}
      value={page}
      onChange={turnTo}
      getControlProps={(control) => ({ "aria-label": `${control} page` })}
    />
  );
  return { shown: items.slice((page - 1) * size, page * size), pager, turnTo };
}

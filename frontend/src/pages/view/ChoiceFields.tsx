import { Button, Group, NativeSelect, Stack } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useNavigate } from "@tanstack/react-router";

import type { Choice } from "../../api/types";
import type { Choices } from "../../api/views";
import { MachinePicker } from "../../components/MachinePicker";
import { afterChoosing } from "./choosing";
import { TypedChoice } from "./TypedChoice";

const MOST_UNFOLDED = 4;
// These choices name the two runs of the compare view. Their labels are long, so their fields are wider.
const COMPARED_RUNS = ["a", "b"];

/** Shows a view's few main choices, and folds the others away. A choice with one option is no choice. */
export function ChoiceFields({ asked, offered, waiting }: { asked: Choices; offered: Choice[]; waiting: boolean }) {
  const navigate = useNavigate();
  const [isOpen, { toggle }] = useDisclosure();
  // Until the service answers, a field shows what was just chosen, so that a second change does not undo the first.
  const all = offered.map((each) => (waiting ? { ...each, value: asked[each.name] ?? each.value } : each));
  const real = all.filter((each) => each.typed || each.search || each.options.length > 1);
  if (real.length === 0) return null;
  const main = real.filter((each) => !each.folded).slice(0, MOST_UNFOLDED);
  const folded = real.filter((each) => !main.includes(each));
  const changed = folded.filter((each) => each.changed).length;

  function field(choice: Choice) {
    const choose = (value: string) =>
      void navigate({ to: ".", search: afterChoosing(all, choice, value), resetScroll: false });
    if (choice.search) {
      const among = { among: "views", workload_class: choice.search.workload_class ?? undefined } as const;
      return (
        <MachinePicker
          key={choice.name}
          size="xs"
          w={220}
          label={choice.label}
          among={among}
          value={choice.value}
          onChange={choose}
        />
      );
    }
    return choice.typed ? (
      <TypedChoice key={choice.name} choice={choice} choose={choose} />
    ) : (
      <NativeSelect
        key={choice.name}
        size="xs"
        miw={90}
        maw={COMPARED_RUNS.includes(choice.name) ? 480 : 260}
        label={choice.label}
        data={choice.options}
        value={choice.value}
        onChange={(event) => choose(event.currentTarget.value)}
      />
    );
  }

  return (
    <Stack gap="xs" role="group" aria-label="Choices">
      <Group gap="4px 10px" align="flex-end" className="fields">
        {main.map(field)}
        {folded.length > 0 && (
          <Button size="xs" variant="subtle" aria-expanded={isOpen} onClick={toggle}>
            More choices{changed > 0 && ` (${changed} changed)`}
          </Button>
        )}
      </Group>
      {isOpen && (
        <Group gap="4px 10px" align="flex-end" className="fields">
          {folded.map(field)}
        </Group>
      )}
    </Stack>
  );
}

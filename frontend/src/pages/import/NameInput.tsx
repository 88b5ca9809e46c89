import { Autocomplete, type AutocompleteProps } from "@mantine/core";
import { useState } from "react";

import { holdsWords } from "../../matching";
import { MAX_NAME_LENGTH } from "./limits";
import { useTyping } from "./useTyping";

const MOST_OFFERED = 20;

type Props = Omit<AutocompleteProps, "value" | "data"> & {
  value: string;
  names: string[];
  needsEnter?: boolean;
  onSettle: (name: string) => void;
};

/** Lets the user pick one of `names` or type another. Text that may lead to one of them waits for Enter. */
export function NameInput({ value, names, onSettle, needsEnter, ...props }: Props) {
  const holding = (part: string) => names.filter(holdsWords(part));
  const typing = useTyping(value, onSettle, (text) => ({
    needsEnter: needsEnter || (!names.includes(text) && holding(text).length > 0),
  }));
  const { typed, setTyped } = typing;
  const [opened, setOpened] = useState(false);
  function settle(text = typed) {
    typing.settle(text);
    setOpened(false);
  }
  const offered = holding(typed?.trim() ?? "");
  return (
    <Autocomplete
      {...props}
      spellCheck={false}
      maxLength={MAX_NAME_LENGTH}
      value={typed ?? value}
      data={opened ? offered.slice(0, MOST_OFFERED) : []}
      filter={({ options }) => options}
      dropdownOpened={opened}
      openOnFocus={false}
      onDropdownOpen={() => setOpened(true)}
      onDropdownClose={() => setOpened(false)}
      onFocus={(event) => event.currentTarget.select()}
      onInput={(event) => setTyped(event.currentTarget.value)}
      onOptionSubmit={settle}
      onBlur={() => settle()}
      onKeyDown={({ key, currentTarget }) => {
        // With an option highlighted, Enter submits that option instead.
        if (key === "Enter" && !currentTarget.getAttribute("aria-activedescendant")) settle();
      }}
    />
  );
}

import { Autocomplete, NativeSelect, TagsInput, TextInput } from "@mantine/core";

import type { Parameter } from "../../api/types";
import { HELP_BELOW } from "../../components/fieldLayout";

const LIST_SEPARATOR = "+";

interface Props {
  schema: Parameter;
  /** The value as text. An empty text means the default. */
  value: string;
  replacedBy?: string;
  onChange: (value: string) => void;
}

export function ParameterField({ schema, value, replacedBy, onChange }: Props) {
  const choices = schema.choices ?? [];
  const fallback = String(schema.default ?? "");
  const common = {
    label: schema.name,
    description: replacedBy ? `Not used, since ${replacedBy} is given.` : schema.help,
    disabled: Boolean(replacedBy),
    ...HELP_BELOW,
  };
  if (schema.kind === "choice") {
    return (
      <NativeSelect
        {...common}
        data={fallback ? choices : [{ value: "", label: "not set" }, ...choices]}
        value={value || fallback}
        onChange={(event) => onChange(event.currentTarget.value)}
      />
    );
  }
  if (schema.kind === "list") {
    return (
      <TagsInput
        {...common}
        splitChars={[LIST_SEPARATOR, ",", " "]}
        data={choices}
        placeholder={value ? undefined : fallback.replaceAll(LIST_SEPARATOR, ", ") || `all ${choices.length}`}
        value={value ? value.split(LIST_SEPARATOR) : []}
        onChange={(members) => onChange(members.join(LIST_SEPARATOR))}
      />
    );
  }
  // A run chooses such a length itself, unless it is given.
  const isChosen = Boolean(schema.shortest ?? schema.when_sliced);
  const typed = { ...common, value, placeholder: isChosen ? "automatic" : fallback || "not set" };
  if (choices.length > 0) return <Autocomplete {...typed} data={choices} onChange={onChange} />;
  return (
    <TextInput
      {...typed}
      inputMode={schema.kind === "size" ? "text" : "decimal"}
      onChange={(event) => onChange(event.currentTarget.value)}
    />
  );
}

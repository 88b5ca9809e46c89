import { Code } from "@mantine/core";

import type { Policy } from "../../api/types";
import { Section, Terms } from "../../components/layout";
import { OptIn } from "../../components/OptIn";
import { formatDuration } from "../../format";

export function PolicySection({ policy }: { policy: Policy }) {
  const allowed = (yes: boolean) => (yes ? "allowed" : "not allowed");
  const command = (words: string[] = []) => (words.length > 0 ? <Code>{words.join(" ")}</Code> : "none");
  return (
    <Section title="Policy" description="Set by root on the machine itself. The service cannot change it.">
      <Terms
        terms={{
          Reboots: allowed(policy.allow_reboot),
          "Weakening mitigations": allowed(policy.allow_weakening),
          Observing: allowed(policy.allow_observing),
          "Reboots if the service runs here": allowed(policy.allow_reboot_of_service),
          "Reboots while guests run here": allowed(policy.allow_reboot_with_guests),
          "Other kernels": policy.kernels?.join(", ") || "none",
          "Extra kernel arguments": policy.extra_arguments?.join(" ") || "none",
          Mechanisms: policy.mechanisms?.join(", ") || "any",
          "Maintenance windows, local time": policy.windows?.join(", ") || "always",
          "Drain command": command(policy.drain),
          "Undrain command": command(policy.undrain),
          "If the agent dies, its changes are undone within": formatDuration(60 * policy.deadline_minutes),
          "Minimum wait after a boot": formatDuration(policy.settle_seconds),
        }}
      />
      {!(policy.allow_reboot && policy.allow_weakening) && <OptIn />}
    </Section>
  );
}

import { Button, CloseButton, Fieldset, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { suitesQuery } from "../../api/suites";
import type { NewRun, Parameter, WorkloadOffer } from "../../api/types";
import { groupBy } from "../../collections";
import { Fold } from "../../components/Fold";
import { Note, Section } from "../../components/layout";
import { OwnWorkload } from "../../components/OwnWorkload";
import { Prose } from "../../components/Prose";
import { Loaded } from "../../components/states";
import { count } from "../../format";
import type { DraftWorkload } from "../../workloadDrafts";
import { classOf, gapsOf, inClassOrder } from "../../workloadOffers";
import type { Draft, Editing } from "./draft";
import { OneWorkload } from "./OneWorkload";
import { ParameterField } from "./ParameterField";
import { questionOf, withDefaults } from "./questions";
import { replacementOf } from "./request";
import { SaveSuite, SuiteFields } from "./SuiteFields";

type Props = Editing & { offers: WorkloadOffer[]; request: NewRun };

export function WorkloadFields(props: Props) {
  const isFull = questionOf(props.draft) === "chosen";
  return (
    <Section title={isFull ? "Workloads" : "Workload"}>
      {isFull ? <AllFields {...props} /> : <OneWorkload {...props} />}
      <Stack gap={4}>
        {!isFull && (
          <Fold title="Parameters, and more workloads" open={hasParameters(props.draft)}>
            <AllFields {...props} />
          </Fold>
        )}
        <OwnWorkload />
      </Stack>
    </Section>
  );
}

function hasParameters({ workloads = [] }: Draft): boolean {
  return workloads.some(({ params }) => Object.keys(params).length > 0);
}

function AllFields({ offers, request, draft, change }: Props) {
  const suites = useQuery(suitesQuery);
  const workloads = draft.workloads ?? [];
  const ofSuite = suites.data?.find(({ name }) => name === draft.suite)?.workloads ?? [];
  return (
    <>
      <Loaded query={suites}>{(found) => <SuiteFields suites={found} draft={draft} change={change} />}</Loaded>
      {workloads.map((workload, index) => (
        <WorkloadCard
          key={`${index} ${workload.name}`}
          workload={workload}
          offer={offers.find((offer) => offer.name === workload.name)}
          onChange={(params) => change({ workloads: workloads.with(index, { ...workload, params }) })}
          onRemove={() => change({ workloads: workloads.toSpliced(index, 1) })}
        />
      ))}
      {workloads.length > 0 && (
        <SaveSuite
          workloads={[...ofSuite, ...request.workloads]}
          onSaved={(suite) => change({ suite, workloads: undefined })}
        />
      )}
      <Choices offers={offers} add={(name) => change({ workloads: [...workloads, withDefaults(name)] })} />
    </>
  );
}

function Choices({ offers, add }: { offers: WorkloadOffer[]; add: (name: string) => void }) {
  const lacking = offers.filter(({ unavailable }) => unavailable);
  return (
    <Stack gap={6}>
      <Text size="sm" fw={500}>
        Add a workload
      </Text>
      <Group gap="6px 20px" align="flex-start">
        {groupBy(inClassOrder(offers), classOf).map((alike) => (
          <div key={classOf(alike[0])} role="group" aria-label={classOf(alike[0])}>
            <Text size="xs" c="dimmed">
              {classOf(alike[0])}
            </Text>
            <Group gap={4}>
              {alike.map(({ name, description, unavailable }) => (
                <Button
                  key={name}
                  variant="default"
                  size="xs"
                  title={description}
                  aria-label={`Add ${name}`}
                  disabled={Boolean(unavailable)}
                  onClick={() => add(name)}
                >
                  {name}
                </Button>
              ))}
            </Group>
          </div>
        ))}
      </Group>
      {lacking.length > 0 && (
        <Fold title={count(lacking.length, "unavailable workload")}>
          {lacking.map(({ name, unavailable }) => (
            <Text key={name} size="xs">
              <b>{name}:</b> <Prose>{unavailable ?? ""}</Prose>
            </Text>
          ))}
        </Fold>
      )}
    </Stack>
  );
}

interface CardProps {
  workload: DraftWorkload;
  offer?: WorkloadOffer;
  onChange: (params: DraftWorkload["params"]) => void;
  onRemove: () => void;
}

function WorkloadCard({ workload: { name, params }, offer, onChange, onRemove }: CardProps) {
  const schemas = offer?.parameters ?? [];
  const advanced = schemas.filter((schema) => schema.advanced);
  const fields = (shown: Parameter[]) => (
    <SimpleGrid cols={{ base: 1, xs: 2, sm: 3 }} verticalSpacing="sm">
      {shown.map((schema) => (
        <ParameterField
          key={schema.name}
          schema={schema}
          value={params[schema.name] ?? ""}
          replacedBy={replacementOf(schema.name, schemas, params)?.name}
          onChange={(value) => onChange({ ...params, [schema.name]: value })}
        />
      ))}
    </SimpleGrid>
  );
  return (
    <Fieldset legend={<b>{name}</b>}>
      <Stack gap="xs">
        <Group justify="space-between" wrap="nowrap" align="flex-start">
          <Note>{offer?.description ?? "These machines do not offer this workload."}</Note>
          <CloseButton aria-label={`Remove ${name}`} onClick={onRemove} />
        </Group>
        {fields(schemas.filter((schema) => !schema.advanced))}
        {offer &&
          gapsOf(offer).map((gap) => (
            <Text key={gap} size="xs">
              <Prose>{gap}</Prose>
            </Text>
          ))}
        {advanced.length > 0 && (
          <Fold title="Advanced" open={advanced.some((schema) => params[schema.name])}>
            {fields(advanced)}
          </Fold>
        )}
      </Stack>
    </Fieldset>
  );
}

import { Badge, Button, Group, Modal, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";

import { StageBadge } from "../../components/badges";
import { Note } from "../../components/layout";
import { TextLink } from "../../components/links";
import { Prose } from "../../components/Prose";
import { Loaded } from "../../components/states";
import { type Firing, firingsQuery, type Schedule } from "./queries";
import { describeProgress, formatTimeIn } from "./words";

export function FiringLine({ firing, timeZone }: { firing: Firing; timeZone: string }) {
  const { run_id, run_state, observation_id, observation, problem } = firing;
  const time = formatTimeIn(firing.at, timeZone);
  return (
    <div>
      <Group gap="2px 8px" fz="sm">
        {run_id ? (
          <TextLink to="/runs/$runId" params={{ runId: run_id }}>
            {time}
          </TextLink>
        ) : (
          time
        )}
        {run_state && <StageBadge stage={run_state} />}
        {observation && <Badge color={observation.failed ? "orange" : "gray"}>{describeProgress(observation)}</Badge>}
        {!run_state && !observation_id && (
          <Badge color={problem ? "red" : "gray"}>{problem ? "not started" : "deleted"}</Badge>
        )}
        <Note>
          <Prose>{firing.reason}</Prose>
        </Note>
      </Group>
      {problem && (
        <Text size="sm" mt={4}>
          <Prose>{problem}</Prose>
        </Text>
      )}
    </div>
  );
}

export function FiringHistory({ schedule }: { schedule: Schedule }) {
  const [opened, { open, close }] = useDisclosure();
  const firings = useQuery({ ...firingsQuery(schedule), enabled: opened });
  return (
    <>
      <Button variant="default" size="xs" onClick={open}>
        History
      </Button>
      <Modal
        opened={opened}
        onClose={close}
        title={`When ${schedule.name} fired`}
        size="xl"
        closeButtonProps={{ "aria-label": "Close" }}
      >
        <Stack gap="sm">
          <Loaded query={firings}>
            {(all) => all.map((each) => <FiringLine key={each.at} firing={each} timeZone={schedule.time_zone} />)}
          </Loaded>
        </Stack>
      </Modal>
    </>
  );
}

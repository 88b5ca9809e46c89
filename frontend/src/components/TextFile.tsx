import { Button, Code, CopyButton, Group, Stack } from "@mantine/core";

/** Shows a file that the user will run elsewhere, with buttons to copy it and to download it. */
export function TextFile({ name, text }: { name: string; text: string }) {
  const href = `data:text/plain;charset=utf-8,${encodeURIComponent(text)}`;
  return (
    <Stack gap="xs">
      <Group gap="xs">
        {/* Browsers offer the clipboard only over HTTPS and on loopback. */}
        {isSecureContext && (
          <CopyButton value={text}>
            {({ copied, copy }) => (
              <Button variant="default" size="xs" onClick={copy}>
                {copied ? "Copied" : "Copy"}
              </Button>
            )}
          </CopyButton>
        )}
        <Button component="a" variant="default" size="xs" href={href} download={name}>
          Download {name}
        </Button>
      </Group>
      <Code block tabIndex={0} mah={360}>
        {text}
      </Code>
    </Stack>
  );
}

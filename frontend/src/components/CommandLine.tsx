import { Button, Code, CopyButton, Stack } from "@mantine/core";

/** Shows text that the user will paste elsewhere, such as a command or a token, with a button to copy it. */
export function CommandLine({ children, testId }: { children: string; testId?: string }) {
  return (
    <Stack gap="xs">
      <Code block data-testid={testId} style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
        {children}
      </Code>
      {/* Browsers offer the clipboard only over HTTPS and on loopback. */}
      {isSecureContext && (
        <CopyButton value={children}>
          {({ copied, copy }) => (
            <Button variant="default" size="xs" w="fit-content" onClick={copy}>
              {copied ? "Copied" : "Copy"}
            </Button>
          )}
        </CopyButton>
      )}
    </Stack>
  );
}

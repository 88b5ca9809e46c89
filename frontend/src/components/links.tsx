/** Links that look like Mantine's anchors and buttons, and take the router's type-checked addresses. */

import { Anchor, type AnchorProps, Button, type ButtonProps } from "@mantine/core";
import { createLink, useRouter } from "@tanstack/react-router";
import type { ComponentProps, MouseEvent } from "react";

type Native = Omit<ComponentProps<"a">, "style" | "color">;

export const TextLink = createLink((props: AnchorProps & Native) => <Anchor inherit {...props} />);
export const ButtonLink = createLink((props: ButtonProps & Native) => <Button component="a" {...props} />);

/** Links to an address that the service supplied as a string. Without an address, it shows only the text. */
export function AddressLink({
  href,
  button,
  children,
}: {
  href?: string | null;
  button?: ButtonProps;
  children: string;
}) {
  const { history } = useRouter();
  if (!href) return children;
  const follow = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    history.push(href);
  };
  const link = href.startsWith("/api/") ? { href, target: "_blank" } : { href, onClick: follow };
  return button ? (
    <Button component="a" {...button} {...link}>
      {children}
    </Button>
  ) : (
    <Anchor inherit {...link}>
      {children}
    </Anchor>
  );
}

import createClient from "openapi-fetch";

import type { paths } from "./schema";

// The service refuses a write that has the session cookie but not this header.
export const api = createClient<paths>({ headers: { "X-Requested-With": "mitigauge" } });

export class ApiError extends Error {
  constructor(
    message: string,
    /** The HTTP status. It is absent if the service could not be reached. */
    readonly status?: number,
  ) {
    super(message);
  }
}

/** Says whether the service rejected the request (a status below 500), in which case retrying would not help. */
export function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && error.status !== undefined && error.status < 500;
}

export function isSignedOut(error: unknown): boolean {
  return isRefusal(error) && error.status === 401;
}

export async function unwrap<Data>(
  request: Promise<{ data?: Data; error?: { detail?: string }; response: Response }>,
): Promise<Data> {
  const { data, error, response } = await request.catch(() => {
    throw new ApiError("The service does not answer. Is `mitigauge serve` still running?");
  });
  if (!response.ok) throw new ApiError(error?.detail ?? `The service answered ${response.status}.`, response.status);
  return data as Data;
}

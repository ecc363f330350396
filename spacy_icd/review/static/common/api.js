// Talking to the server. An error's `status` is undefined if no answer came.

import { $, randomId } from "./dom.js";

const TIMEOUT_MS = 30_000;
// The key of each write that has had no answer yet. Sending it again then acts once.
const unanswered = new Map();

// One that the user is told of. Any other error is a bug.
export class Failure extends Error {}

async function request(path, options) {
  let response, answer;
  try {
    // A page's address may hold the token, and fetch refuses such addresses.
    response = await fetch(new URL(`api/${path}`, location.origin + location.pathname), options);
    answer = await response.text();
  } catch {
    const doubt = ", so this may not have been saved. It is safe to try again.";
    throw new Failure(`The server doesn't answer${options.headers?.["Idempotency-Key"] ? doubt : "."}`);
  }
  if (response.ok) return JSON.parse(answer);
  throw Object.assign(new Failure(explain(response, answer)), { status: response.status });
}

function explain(response, answer) {
  if (response.status === 401) return "The token is wrong or missing. Reload the page, and give it as the password.";
  try {
    const { detail } = JSON.parse(answer);
    // A message may begin with a file's name, whose case matters.
    return /^[a-z]+ /.test(detail) ? detail[0].toUpperCase() + detail.slice(1) : detail;
  } catch {
    return `The server failed (${response.status} ${response.statusText}).`;
  }
}

const json = (body) => ({ body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });

// `isPatient` is for calls that wait for the model.
export const get = (path, query = {}, { isPatient = false } = {}) =>
  request(`${path}?${new URLSearchParams(query)}`, isPatient ? {} : { signal: AbortSignal.timeout(TIMEOUT_MS) });

// A call that changes no review and no type.
export const call = (path, body = {}, method = "POST") => request(path, { method, ...json(body) });

// Whether the server turned a request down, so that it is known not to have acted.
export const isRefusal = (error) => error.status < 500;

// `onKey` learns the request's key before it is sent.
export async function write(path, body = {}, { method = "POST", onKey, isPatient = true } = {}) {
  const isForm = body instanceof FormData;
  const content = isForm ? [...body].map(([name, value]) => [name, value.name ?? value, value.size]) : body;
  const identity = JSON.stringify([path, content]);
  const key = unanswered.get(identity) ?? randomId();
  unanswered.set(identity, key);
  onKey?.(key);
  const options = { method, ...(isForm ? { body } : json(body)) };
  options.headers = { ...options.headers, "Idempotency-Key": key };
  if (!isPatient) options.signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const answer = await request(`${path}?${new URLSearchParams({ reviewer: $("reviewer").value })}`, options);
    // Once anything else has acted, the same request again would be a new one.
    unanswered.clear();
    return answer;
  } catch (error) {
    if (isRefusal(error)) unanswered.delete(identity);
    throw error;
  }
}

// For a list that follows its filters: an answer that a later question has overtaken never arrives.
export function latestOnly() {
  let latest;
  return async (promise) => {
    latest = promise;
    const answer = await promise;
    return latest === promise ? answer : new Promise(() => {});
  };
}

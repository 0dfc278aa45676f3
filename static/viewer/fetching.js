// Requests for patient data, which stay out of the browser's cache.

const [FIRST_POLL_MS, POLL_MS] = [50, 250];

const refusal = ({ error, job_url }) => Object.assign(new Error(error), { jobUrl: job_url });

export async function fetchOk(url, options) {
  const response = await fetch(url, { cache: "no-store", ...options }).catch(() => {
    throw new Error("The server cannot be reached. Reload the page to try again.");
  });
  if (response.redirected) throw new Error("Your session has ended. Reload the page to log in.");
  if (response.ok) return response;
  if (response.status === 404) throw new Error("The case has changed or been deleted. Reload the page.");
  const answer = await response.json().catch(() => ({}));
  throw refusal({ error: `The server could not answer (error ${response.status}). Reload the page to try again.`, ...answer });
}

// What a worker makes, under `key`. Until then the server answers with a `step`, and is asked
// again, or with another `url` to ask.
export async function fetchResult(url, key, onProgress, options) {
  for (let waitMs = FIRST_POLL_MS; ; waitMs = Math.min(1.5 * waitMs, POLL_MS)) {
    const answer = await (await fetchOk(url, options)).json();
    if (answer[key]) return answer[key];
    if (answer.error) throw refusal(answer);
    if (answer.url) return fetchResult(answer.url, key, onProgress);
    onProgress(answer);
    await new Promise((resolve) => setTimeout(resolve, waitMs));
  }
}

export const fetchScene = (url, onStep) => fetchResult(url, "scene", ({ step }) => onStep(step));

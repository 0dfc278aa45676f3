// Requests for patient data, which stay out of the browser's cache.

const POLL_MS = 250;

export async function fetchOk(url) {
  const response = await fetch(url, { cache: "no-store" }).catch(() => {
    throw new Error("The server cannot be reached. Reload the page to try again.");
  });
  if (response.redirected) throw new Error("Your session has ended. Reload the page to log in.");
  if (response.status === 404) throw new Error("The case has changed or been deleted. Reload the page.");
  if (!response.ok) throw new Error("The images could not be loaded. Reload the page to try again.");
  return response;
}

// A case's scene, once a worker has prepared it.
export async function fetchScene(url, onProgress) {
  for (;;) {
    const answer = await (await fetchOk(url)).json();
    if (answer.scene) return answer.scene;
    if (answer.error) throw Object.assign(new Error(answer.error), { jobUrl: answer.job_url });
    onProgress(answer.step);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

// A page whose login has ended must not go on showing residents' data.

export function signInAgain() {
  document.body.hidden = true;
  location.replace(`/login?${new URLSearchParams({ next: location.pathname + location.search })}`);
}

export async function checkLogin() {
  const response = await fetch("/session", { signal: AbortSignal.timeout(4000) }).catch(() => {});
  if (response?.status === 401) signInAgain();
}

// Show each <time> by the reader's own clock, with the day unless it is today.

const MINUTE = { hour: "2-digit", minute: "2-digit" };
const DAY = { day: "numeric", month: "short" };
const formats = (options) =>
  [options, { ...DAY, ...options }].map((each) => new Intl.DateTimeFormat(undefined, each));
const STYLES = {
  day: formats({ weekday: "short", ...DAY, year: "numeric", ...MINUTE }), // for paper
  minute: formats(MINUTE),
  second: formats({ ...MINUTE, second: "2-digit" }),
};

export function localise(root) {
  const today = new Date().toDateString();
  for (const element of root.querySelectorAll("time")) {
    const moment = new Date(element.dateTime);
    const [short, long] = STYLES[element.dataset.style];
    element.textContent = (moment.toDateString() === today ? short : long).format(moment);
  }
  return root;
}

// The printable report is not live, so it has to ask whether its login still holds.

import { checkLogin } from "./session.js";

setInterval(checkLogin, 2000);
document.addEventListener("visibilitychange", checkLogin);

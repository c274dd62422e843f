// The page that stands alone.

import { start } from "./start";

start();

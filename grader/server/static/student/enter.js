import { remember, signedIn } from "./memory.js";

const { token, path } = document.getElementById("enter").dataset;
remember("token", token);
location.replace(signedIn(path, token));

let modules;

/** Every module in `views/`, as the service lists them. */
export async function features() {
  if (modules === undefined) {
    const names = await (await fetch("views.json")).json();
    modules = await Promise.all(names.map((name) => import(`../views/${name}`)));
  }
  return modules;
}

// The service's messages suit people as they are. What only a program needs is in brackets that
// start and end with code, as in "Choose a column (`split_by`)", and is left out here.
export const plain = (message) =>
  message.replace(/ \(`[^()]*`\)/g, "").replace(/`([^`]*)`/g, "“$1”");

"""Home Assistant's core and MQTT integration, run by a Python that has them: FOLDER BROKER_PORT.

Prints each entity's change of state as JSON, and calls the service of each line `SERVICE ENTITY`.
"""

import asyncio
import json
import sys

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.setup import async_setup_component


async def main(folder, port):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.config.components.update(("http", "file_upload"))  # only its own pages need these
    await async_setup_component(hass, "homeassistant", {})

    @core.callback
    def show(event):
        state = event.data["new_state"]
        print(json.dumps({event.data["entity_id"]: state and state.state}), flush=True)

    hass.bus.async_listen("state_changed", show)
    await hass.async_start()
    flows = hass.config_entries.flow
    form = await flows.async_init("mqtt", context={"source": "user"})
    await flows.async_configure(form["flow_id"], {"broker": "127.0.0.1", "port": int(port)})
    while line := await asyncio.to_thread(sys.stdin.readline):
        service, entity = line.split()
        await hass.services.async_call(entity.partition(".")[0], service, {"entity_id": entity})
    await hass.async_stop()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

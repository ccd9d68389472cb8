"""`triage run`."""

import gc

import typer

from triage_cli import options as o


def register(app: typer.Typer) -> None:
    @app.command()
    def run(
        profile: o.ProfileOption,
        paths: o.PathsArgument = None,
        as_json: o.JsonOption = False,
        detail: o.DetailOption = False,
        case: o.CaseOption = None,
        text: o.TextOption = None,
        pdf: o.PdfOption = None,
        sender: o.SenderOption = None,
        subject: o.SubjectOption = "",
    ) -> None:
        """Triage tickets in this process, with no server."""
        # At its default, the collector walks the same live objects over and over.
        gc.set_threshold(20_000)
        import asyncio
        from contextlib import aclosing

        from triage_cli.display import Display, open_display
        from triage_cli.profiles import open_profile
        from triage_cli.running import decisions_of
        from triage_cli.sources import tickets_from

        business = open_profile(profile)
        inputs = tickets_from(business, paths, case, text, pdf, sender, subject)

        async def show_all(display: Display) -> None:
            async with aclosing(decisions_of(business, inputs, display.complain)) as decisions:
                async for decision in decisions:
                    display.show(decision)

        with open_display(as_json, detail) as display:
            asyncio.run(show_all(display))
        gc.freeze()  # Freezing skips the final garbage collection at exit.
        raise typer.Exit(1 if display.problems else 0)

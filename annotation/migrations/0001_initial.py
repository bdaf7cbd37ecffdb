from decimal import Decimal

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation.models.sounds
import annotation.models.studies
import annotation.models.work


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Attempts",
            fields=[
                ("key", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("count", models.PositiveIntegerField(default=0)),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.CharField(max_length=16)),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(max_length=60, unique=True)),
                ("title", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "key",
                    models.CharField(
                        default=annotation.models.studies.new_key, max_length=32, unique=True
                    ),
                ),
                ("language", models.CharField(default="en", max_length=10)),
                ("instructions", models.TextField(blank=True)),
                ("sounds_per_task", models.PositiveSmallIntegerField(default=3)),
                ("judgments_per_sound", models.PositiveSmallIntegerField(default=10)),
                ("lossless", models.BooleanField(default=False)),
                ("levelled", models.BooleanField(default=False)),
                ("spam", models.CharField(default="default", max_length=10)),
                ("clustering", models.CharField(default="default", max_length=10)),
                ("consent", models.TextField(blank=True)),
                ("volume_check", models.BooleanField(default=False)),
                ("headphone_check", models.BooleanField(default=False)),
                ("screening", models.JSONField(blank=True, default=list)),
                ("practice", models.BooleanField(default=False)),
                ("debrief", models.TextField(blank=True)),
                (
                    "recruitment",
                    models.CharField(
                        choices=[("link", "A plain link"), ("prolific", "Prolific")],
                        default="link",
                        max_length=10,
                    ),
                ),
                ("codes", models.JSONField(blank=True, default=dict)),
                ("tasks_per_sitting", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("currency", models.CharField(default="GBP", max_length=3)),
                (
                    "pay_per_task",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12),
                ),
                (
                    "reward",
                    models.DecimalField(blank=True, decimal_places=2, max_digits=12, null=True),
                ),
                (
                    "fee_percent",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12),
                ),
                (
                    "tax_percent",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12),
                ),
                (
                    "budget",
                    models.DecimalField(blank=True, decimal_places=2, max_digits=12, null=True),
                ),
                ("turns_away", models.ManyToManyField(blank=True, to="annotation.study")),
            ],
        ),
        migrations.CreateModel(
            name="Annotator",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("import_number", models.PositiveIntegerField(default=0)),
                (
                    "pseudonym",
                    models.CharField(default=annotation.models.work.new_pseudonym, max_length=40),
                ),
                ("platform_id", models.CharField(blank=True, max_length=200)),
                ("simulated", models.BooleanField(default=False)),
                ("excluded", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("token", models.CharField(blank=True, max_length=43, null=True, unique=True)),
                ("prolific_study", models.CharField(blank=True, max_length=64)),
                ("prolific_session", models.CharField(blank=True, max_length=64)),
                ("consented_at", models.DateTimeField(null=True)),
                ("passed", models.JSONField(default=list)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("answers", models.JSONField(default=dict)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("completed", "Completed"),
                            ("no_consent", "No consent"),
                            ("screened_out", "Screened out"),
                            ("no_work", "No work left"),
                            ("excluded", "Excluded"),
                            ("paused", "Study paused"),
                            ("budget", "Budget reached"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("answers", "Their answers to the screening questions"),
                            ("headphones", "Failed the headphone check"),
                            ("took_part", "Took part before"),
                            ("no_audio", "Could not hear the sounds"),
                            ("timed_out", "Left and did not come back"),
                        ],
                        max_length=12,
                    ),
                ),
                ("withdrawal_requested_at", models.DateTimeField(null=True)),
                ("tasks_done", models.PositiveIntegerField(default=0)),
                ("heard", models.PositiveIntegerField(default=0)),
                ("unheard_run", models.PositiveIntegerField(default=0)),
                ("seconds", models.FloatField(default=0)),
                ("active_at", models.DateTimeField(null=True)),
                (
                    "earned",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12),
                ),
                (
                    "held",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12),
                ),
                (
                    "reward",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12),
                ),
                ("approval_listed", models.BooleanField(default=False)),
                (
                    "bonus_listed",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12),
                ),
                (
                    "consent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        to="annotation.consent",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_annotators",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="annotation.study",
                    ),
                ),
                ("last_import", models.PositiveIntegerField(default=0)),
                ("sounds", models.PositiveIntegerField(default=0)),
                ("annotators", models.PositiveIntegerField(default=0)),
                ("judgments", models.PositiveIntegerField(default=0)),
                ("ordered", models.PositiveIntegerField(default=0)),
                ("filled", models.PositiveIntegerField(default=0)),
                ("revision", models.PositiveBigIntegerField(default=0)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "committed",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12),
                ),
                (
                    "withdrawn_pay",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12),
                ),
                ("unsettled_at", models.DateTimeField(null=True)),
                ("recounts", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Sound",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("import_number", models.PositiveIntegerField(default=0)),
                ("source_id", models.CharField(max_length=500)),
                ("batch", models.CharField(blank=True, max_length=100)),
                ("path", models.TextField(blank=True)),
                ("folder", models.CharField(blank=True, max_length=500)),
                ("name", models.TextField(blank=True)),
                ("description", models.TextField(blank=True)),
                ("author_tags", models.JSONField(blank=True, default=list)),
                ("author", models.TextField(blank=True)),
                ("license", models.CharField(blank=True, max_length=500)),
                ("url", models.TextField(blank=True)),
                ("duration", models.FloatField(blank=True, null=True)),
                ("details", models.JSONField(blank=True, default=dict)),
                ("original", models.CharField(blank=True, max_length=200)),
                ("rendition", models.CharField(blank=True, max_length=200)),
                ("checksum", models.CharField(blank=True, max_length=64)),
                ("peaks", models.CharField(blank=True, max_length=200)),
                ("wanted", models.PositiveSmallIntegerField(default=0)),
                ("ordered", models.PositiveSmallIntegerField(default=0)),
                ("filled", models.PositiveSmallIntegerField(default=0)),
                ("free", models.PositiveSmallIntegerField(default=0)),
                ("shuffle", models.PositiveIntegerField(default=annotation.models.sounds.shuffled)),
                ("paused", models.BooleanField(default=False)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_sounds",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PayList",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("approval", "Approvals"), ("bonus", "Bonuses")], max_length=10
                    ),
                ),
                ("people", models.PositiveIntegerField()),
                ("total", models.DecimalField(decimal_places=2, max_digits=12)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("paid_at", models.DateTimeField(null=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pay_lists",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Researcher"), (2, "Manager"), (3, "Owner")]
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="consent",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="consents",
                to="annotation.study",
            ),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sounds", models.JSONField(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("expired", "Expired"),
                            ("lapsed", "Lapsed"),
                            ("done", "Done"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("pay", models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(null=True)),
                ("submitted_at", models.DateTimeField(null=True)),
                (
                    "annotator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="annotation.annotator",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judgment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("import_number", models.PositiveIntegerField(default=0)),
                ("import_key", models.CharField(blank=True, max_length=64)),
                ("text", models.TextField()),
                ("position", models.PositiveIntegerField(null=True)),
                ("surplus", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("listened", models.FloatField(null=True)),
                ("plays", models.PositiveIntegerField(null=True)),
                ("pastes", models.PositiveIntegerField(null=True)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgments",
                        to="annotation.annotator",
                    ),
                ),
                (
                    "sound",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="judgments",
                        to="annotation.sound",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_judgments",
                        to="annotation.study",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="judgments",
                        to="annotation.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("amount", models.DecimalField(decimal_places=2, max_digits=12)),
                (
                    "annotator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="payments",
                        to="annotation.annotator",
                    ),
                ),
                (
                    "pay_list",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="payments",
                        to="annotation.paylist",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("pay_list", "annotator"), name="once_on_a_list")
                ],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("dismissed", models.BooleanField(default=False)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reports",
                        to="annotation.annotator",
                    ),
                ),
                (
                    "sound",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reports",
                        to="annotation.sound",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("annotator", "sound"), name="reported_once")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="sound",
            index=models.Index(
                condition=models.Q(("free__gt", 0), ("paused", False)),
                fields=["study", "shuffle"],
                name="sounds_on_offer",
            ),
        ),
        migrations.AddIndex(
            model_name="sound",
            index=models.Index(
                condition=models.Q(("paused", True)), fields=["study"], name="sounds_paused"
            ),
        ),
        migrations.AddConstraint(
            model_name="sound",
            constraint=models.UniqueConstraint(
                fields=("study", "source_id"), name="one_sound_per_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="sound",
            constraint=models.CheckConstraint(
                condition=models.Q(("free__lte", models.F("wanted"))), name="free_within_wanted"
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="one_role_each"),
        ),
        migrations.AddConstraint(
            model_name="consent",
            constraint=models.UniqueConstraint(fields=("study", "version"), name="one_per_version"),
        ),
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(
                condition=models.Q(("withdrawal_requested_at__isnull", False)),
                fields=["withdrawal_requested_at"],
                name="annotators_withdrawing",
            ),
        ),
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(
                condition=models.Q(("outcome", ""), ("reward__gt", 0)),
                fields=["study", "active_at"],
                name="annotators_mid_sitting",
            ),
        ),
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(
                condition=models.Q(("excluded", True)), fields=["study"], name="annotators_excluded"
            ),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(
                fields=("study", "pseudonym"), name="one_per_pseudonym"
            ),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(
                condition=models.Q(("platform_id", ""), _negated=True),
                fields=("study", "platform_id"),
                name="one_per_platform_id",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["study", "due_at"],
                name="tasks_running",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(
                condition=models.Q(("submitted_at__isnull", True)),
                fields=("annotator",),
                name="one_unfinished_task",
            ),
        ),
        migrations.AddIndex(
            model_name="judgment",
            index=models.Index(fields=["annotator", "sound"], name="judgments_heard"),
        ),
        migrations.AddConstraint(
            model_name="judgment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("task__isnull", False)),
                fields=("annotator", "sound"),
                name="collected_once",
            ),
        ),
    ]

using System;
using static Retake.Interop.Native;

namespace Retake
{
    /// <summary>Says how replays know a component or an event. Without it, the type's name serves.</summary>
    [AttributeUsage(AttributeTargets.Struct | AttributeTargets.Class, Inherited = false)]
    public sealed class ReplicateAttribute : Attribute
    {
        /// <summary>The name that replays know it by.</summary>
        public string Name { get; set; }

        /// <summary>The names that it had before.</summary>
        public string[] Was { get; set; }

        /// <summary>Who may see it.</summary>
        public Audience Audience { get; set; }

        /// <summary>Raised when the meaning of a field changes. Another version is left out, never misread.</summary>
        public uint Version { get; set; } = 1;
    }

    /// <summary>Records a field of a class, or gives options to a field of a struct.</summary>
    [AttributeUsage(AttributeTargets.Field)]
    public sealed class RecordedAttribute : Attribute
    {
        /// <summary>The name that replays know it by. The default is the field's.</summary>
        public string Name { get; set; }

        /// <summary>The names that it had before.</summary>
        public string[] Was { get; set; }

        /// <summary>The step that its numbers are rounded to. By default they are kept bit for bit.</summary>
        public double Precision { get; set; }

        /// <summary>Its value in replays that lack it: a number, a flag, an enum or a string.</summary>
        public object Default { get; set; }

        /// <summary>How it moves between ticks.</summary>
        public Blend Blend { get; set; }

        /// <summary>What it means to tools: position, rotation, scale, color or label.</summary>
        public string Role { get; set; }

        /// <summary>Who may see it.</summary>
        public Audience Audience { get; set; }

        /// <summary>The field that it is the change per second of, which makes files smaller.</summary>
        public string RateOf { get; set; }
    }

    /// <summary>Who may see something, from the widest to the narrowest.</summary>
    public enum Audience : uint
    {
        /// <summary>Everyone.</summary>
        All = RETAKE_AUDIENCE_ALL,
        /// <summary>The owner and their team.</summary>
        Team = RETAKE_AUDIENCE_TEAM,
        /// <summary>The owner.</summary>
        Owner = RETAKE_AUDIENCE_OWNER,
        /// <summary>The server alone.</summary>
        Server = RETAKE_AUDIENCE_SERVER,
    }

    /// <summary>How a field moves between two ticks.</summary>
    public enum Blend : uint
    {
        /// <summary>Linear for floats and vectors, a rotation for quaternions, and a step for the rest.</summary>
        Default = RETAKE_BLEND_DEFAULT,
        /// <summary>It holds its value until the next tick.</summary>
        Step = RETAKE_BLEND_STEP,
        /// <summary>It moves in a straight line.</summary>
        Linear = RETAKE_BLEND_LINEAR,
        /// <summary>It is an angle in degrees, and turns the short way.</summary>
        Angle = RETAKE_BLEND_ANGLE,
        /// <summary>It is an angle in radians, and turns the short way.</summary>
        Radians = RETAKE_BLEND_RADIANS,
        /// <summary>It turns along the shortest arc.</summary>
        Rotation = RETAKE_BLEND_ROTATION,
    }
}
